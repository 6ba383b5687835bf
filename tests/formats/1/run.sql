BEGIN TRANSACTION;
CREATE TABLE audits (
    game INTEGER PRIMARY KEY REFERENCES games,
    called INTEGER NOT NULL,            -- the result that adjudication would have given
    later_ms REAL NOT NULL              -- search time after the call
);
CREATE TABLE commands (
    id INTEGER PRIMARY KEY,
    version TEXT NOT NULL,
    config TEXT NOT NULL,               -- the text of engines.toml, without the values of env
    overrides TEXT NOT NULL,            -- JSON: --games, --time and the like
    started REAL NOT NULL,
    updated REAL NOT NULL,              -- every few seconds while it lives
    state TEXT NOT NULL,                -- running (also after a kill), done, interrupted or failed
    slots INTEGER NOT NULL DEFAULT 0,
    games_left INTEGER,
    slot_s REAL NOT NULL DEFAULT 0,     -- slot time spent on pairs
    loading_s REAL NOT NULL DEFAULT 0   -- the part of it spent starting engines
);
INSERT INTO "commands" VALUES(1,'0.1.0','[match]
time = "n40"
games = 4
hash = 1
openings = "book.sfen"

[engines.base]
command = "./engine"

[engines.new]
extends = "base"
snapshots = "eval/*"
','{}',1.79888543841798520086e+09,1.79888543992642688752e+09,'done',2,0,2.06981770000311371404e-01,1.02804514000126800965e-01);
CREATE TABLE contents (path TEXT PRIMARY KEY, digest TEXT NOT NULL, size INTEGER NOT NULL, stamp TEXT NOT NULL);
CREATE TABLE games (
    id INTEGER PRIMARY KEY,
    pair INTEGER NOT NULL REFERENCES pairs,
    black INTEGER NOT NULL REFERENCES players,
    white INTEGER NOT NULL REFERENCES players,
    result INTEGER NOT NULL,            -- 1 Black won, 0 draw, -1 White won
    reason INTEGER NOT NULL REFERENCES reasons,
    plies INTEGER NOT NULL,
    digest INTEGER NOT NULL,            -- of colours, opening and moves
    fresh INTEGER NOT NULL,             -- 0 when an earlier game of the pairing is the same
    black_searches INTEGER NOT NULL,
    black_ms REAL NOT NULL,
    black_given_ms REAL NOT NULL,
    black_nodes INTEGER NOT NULL,
    black_overruns INTEGER NOT NULL,
    black_worst_overrun_ms REAL NOT NULL,
    white_searches INTEGER NOT NULL,
    white_ms REAL NOT NULL,
    white_given_ms REAL NOT NULL,
    white_nodes INTEGER NOT NULL,
    white_overruns INTEGER NOT NULL,
    white_worst_overrun_ms REAL NOT NULL
);
INSERT INTO "games" VALUES(1,1,2,1,-1,2,2,-1767484964523596511,1,2,1.56915999468765221536e-01,0.0,80,0,0.0,1,1.23671310002464451827e+01,0.0,40,0,0.0);
INSERT INTO "games" VALUES(2,1,1,2,-1,2,2,8815832241484639843,1,2,5.08369994349777698516e-02,0.0,80,0,0.0,1,2.61889999819686636328e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(3,2,2,1,-1,2,2,8447697056650723206,1,2,2.06937799976003589108e+00,0.0,80,0,0.0,1,0.0597099997321493,0.0,40,0,0.0);
INSERT INTO "games" VALUES(4,2,1,2,-1,2,2,1461537472085021512,1,2,1.41086800067569129168e+00,0.0,80,0,0.0,1,0.58218400045007,0.0,40,0,0.0);
INSERT INTO "games" VALUES(5,3,3,1,-1,2,2,3855443715954154944,1,2,6.62332499996409751474e+00,0.0,80,0,0.0,1,7.58740006858715787529e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(6,3,1,3,-1,2,2,1023326618060155622,1,2,2.95471699973859358578e+00,0.0,80,0,0.0,1,5.72059998376062139868e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(7,4,3,1,-1,2,2,6305368661390494306,1,2,1.32369000311882700771e-01,0.0,80,0,0.0,1,5.04959998579579405486e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(8,4,1,3,-1,2,2,-5405961327818534700,1,2,7.33771001250715926289e-01,0.0,80,0,0.0,1,4.49469998784479685127e-02,0.0,40,0,0.0);
CREATE TABLE hosts (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    time_scale REAL NOT NULL,
    barred INTEGER NOT NULL DEFAULT 0   -- its games were set aside, and it gets no more
);
INSERT INTO "hosts" VALUES(1,'host',1.0,0);
CREATE TABLE notices (
    id INTEGER PRIMARY KEY,
    command INTEGER NOT NULL REFERENCES commands,
    at REAL NOT NULL,
    kind TEXT NOT NULL,                 -- warning, replay or peak
    host TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE TABLE pairings (
    id INTEGER PRIMARY KEY,
    player INTEGER NOT NULL REFERENCES players,
    opponent INTEGER NOT NULL REFERENCES players,
    confirmation INTEGER NOT NULL,      -- the fresh games that follow a peak search
    UNIQUE (player, opponent, confirmation)
);
INSERT INTO "pairings" VALUES(1,2,1,0);
INSERT INTO "pairings" VALUES(2,3,1,0);
CREATE TABLE pairs (
    id INTEGER PRIMARY KEY,             -- in order of ending
    pairing INTEGER NOT NULL REFERENCES pairings,
    round INTEGER NOT NULL,
    opening INTEGER NOT NULL,           -- an index into the shuffled book
    host INTEGER NOT NULL REFERENCES hosts,
    ended REAL NOT NULL,                -- Unix time
    aside INTEGER NOT NULL DEFAULT 0    -- kept, but left out of every result
);
INSERT INTO "pairs" VALUES(1,1,0,0,1,1.79888543962159848212e+09,0);
INSERT INTO "pairs" VALUES(2,1,1,1,1,1.79888543963590407368e+09,0);
INSERT INTO "pairs" VALUES(3,2,0,0,1,1.79888543966892170905e+09,0);
INSERT INTO "pairs" VALUES(4,2,1,1,1,1.79888543970055961611e+09,0);
CREATE TABLE players (
    id INTEGER PRIMARY KEY,
    series INTEGER NOT NULL REFERENCES series,
    name TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    label TEXT NOT NULL,                -- what reports show: the name, or name~N once a changed player has taken it
    family TEXT NOT NULL,               -- the training run that it is a snapshot of, or ''
    rank INTEGER NOT NULL,              -- its place in the config; snapshots are in training order
    threads INTEGER NOT NULL,
    description TEXT NOT NULL,          -- JSON: engine id, command, options sent, files and their digests
    disabled TEXT,                      -- why the latest command did not let it play
    UNIQUE (series, name, fingerprint)
);
INSERT INTO "players" VALUES(1,1,'base','24aa18e7ebb126c70d8b5e63deacf98835e0667f6fe8b8a151ac58c720c45b11','base','',0,1,'{"command": ["/project/engine"], "snapshot": null, "files": {"/project/engine": "9272e9b43c8fcb3f390f641106ddb18b13636949f956e052934fa20bc71e1953"}, "threads": 1, "hash": 1, "ponder": false, "env": [], "engine_id": "", "options": {}, "load_s": 0.056, "memory_mb": 2, "limit": "n40"}',NULL);
INSERT INTO "players" VALUES(2,1,'new/1','d4f9d87847fd12df3e3883fc1f13325da8cc55d9dbecbe1797da1b8b8fd5a31d','new/1','new',1,1,'{"command": ["/project/engine"], "snapshot": "/project/eval/1", "files": {"/project/engine": "9272e9b43c8fcb3f390f641106ddb18b13636949f956e052934fa20bc71e1953", "/project/eval/1": "77a2f7456fd666587b03871238489507f79536ec9944142c69f5ec1895a0c8c1"}, "threads": 1, "hash": 1, "ponder": false, "env": [], "engine_id": "", "options": {"EvalDir": "/project/eval/1"}, "load_s": 0.046, "memory_mb": 2, "limit": "n40"}',NULL);
INSERT INTO "players" VALUES(3,1,'new/2','c305b7742a0ff8f13961b1b65c84637c9d453fe99fc83f5b1ad671a43ff6494e','new/2','new',2,1,'{"command": ["/project/engine"], "snapshot": "/project/eval/2", "files": {"/project/engine": "9272e9b43c8fcb3f390f641106ddb18b13636949f956e052934fa20bc71e1953", "/project/eval/2": "6f1401045413400446e882e464424e0b94f870cd1da1527473f3ac7281d154d0"}, "threads": 1, "hash": 1, "ponder": false, "env": [], "engine_id": "", "options": {"EvalDir": "/project/eval/2"}, "load_s": 0.033, "memory_mb": 2, "limit": "n40"}',NULL);
CREATE TABLE reasons (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO "reasons" VALUES(0,'checkmate');
INSERT INTO "reasons" VALUES(1,'no-legal-move');
INSERT INTO "reasons" VALUES(2,'resign');
INSERT INTO "reasons" VALUES(3,'repetition');
INSERT INTO "reasons" VALUES(4,'perpetual-check');
INSERT INTO "reasons" VALUES(5,'declaration');
INSERT INTO "reasons" VALUES(6,'false-declaration');
INSERT INTO "reasons" VALUES(7,'try');
INSERT INTO "reasons" VALUES(8,'illegal-move');
INSERT INTO "reasons" VALUES(9,'max-plies');
INSERT INTO "reasons" VALUES(10,'time');
INSERT INTO "reasons" VALUES(11,'crash');
INSERT INTO "reasons" VALUES(12,'hang');
INSERT INTO "reasons" VALUES(13,'adjudication');
CREATE TABLE records (
    game INTEGER PRIMARY KEY REFERENCES games,
    position TEXT NOT NULL,
    moves TEXT NOT NULL,
    searches BLOB NOT NULL,             -- per search, little-endian: f32 ms, i32 score, u16 depth, u64 nodes
    detail TEXT NOT NULL                -- after a fault: what happened, and the last protocol lines
);
INSERT INTO "records" VALUES(1,'startpos moves 2g2f 3c3d','1g1f 1c1d',X'C85E8F3D0100000003002800000000000000C5DF4541000000000300280000000000000065FEB13D0100000003002800000000000000','');
INSERT INTO "records" VALUES(2,'startpos moves 2g2f 3c3d','1g1f 1c1d',X'1F2DCE3C0000000003002800000000000000508AD63C0100000003002800000000000000CB47D23C0000000003002800000000000000','');
INSERT INTO "records" VALUES(3,'startpos moves 7g7f 3c3d','1g1f 1c1d',X'CF4B024001000000030028000000000000007992743D00000000030028000000000000005838093D0100000003002800000000000000','');
INSERT INTO "records" VALUES(4,'startpos moves 7g7f 3c3d','1g1f 1c1d',X'E9D62B3D0000000003002800000000000000030A153F01000000030028000000000000009B38AF3F0000000003002800000000000000','');
INSERT INTO "records" VALUES(5,'startpos moves 2g2f 3c3d','1g1f 1c1d',X'DC11D1400200000003002800000000000000D4639B3D0000000003002800000000000000DF1AB83D0200000003002800000000000000','');
INSERT INTO "records" VALUES(6,'startpos moves 2g2f 3c3d','1g1f 1c1d',X'07423A400000000003002800000000000000D7506A3D02000000030028000000000000009203363D0000000003002800000000000000','');
INSERT INTO "records" VALUES(7,'startpos moves 7g7f 3c3d','1g1f 1c1d',X'EF73BC3D0200000003002800000000000000E5D44E3D00000000030028000000000000001747253D0200000003002800000000000000','');
INSERT INTO "records" VALUES(8,'startpos moves 7g7f 3c3d','1g1f 1c1d',X'CB65333F0000000003002800000000000000581A383D0200000003002800000000000000F629073D0000000003002800000000000000','');
CREATE TABLE series (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    conditions TEXT NOT NULL,           -- JSON: rules, book and seed
    mode TEXT NOT NULL,
    baseline INTEGER REFERENCES players,
    current INTEGER NOT NULL,           -- whether the latest command asked for it
    verdict TEXT,                       -- JSON
    UNIQUE (time, fingerprint)
);
INSERT INTO "series" VALUES(1,'n40','4204ca1de8934e2be92d60a70f78bb786b8662da653045970f0c5c468d1dd49a','{"max_plies": 320, "margin_ms": 500, "move_timeout_s": 120.0, "declaration": "27-point", "adjudication": null, "reference_nps": null, "seed": 0, "book": "765203ae435be535e6487951efd89fd5e37b40c47db3d7d0c8f912041299741b", "book_path": "book.sfen", "book_size": 3, "opening_plies": null}','gauntlet',1,1,NULL);
CREATE UNIQUE INDEX pairs_once ON pairs (pairing, round) WHERE NOT aside;
CREATE INDEX games_by_digest ON games (digest);
COMMIT;
PRAGMA user_version = 1;
