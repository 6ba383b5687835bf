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
    loading_s REAL NOT NULL DEFAULT 0,  -- the part of it spent starting engines
    folder TEXT NOT NULL DEFAULT ''     -- the config's, so that reports can give paths from there
);
INSERT INTO "commands" VALUES(1,'0.2.0','[match]
time = "n40"
hash = 1
games = 4
openings = "book.sfen"

[engines.base]
command = "./engine"

[engines.new]
extends = "base"
snapshots = "eval/*"
','{"slots": 1}',1.79908578061789727205e+09,1.79908578183867383002e+09,'done',1,0,4.3058476000624068547e-02,3.24836640002104104496e-02,'/project');
CREATE TABLE contents (path TEXT PRIMARY KEY, digest TEXT NOT NULL, size INTEGER NOT NULL, stamp TEXT NOT NULL);
CREATE TABLE games (
    id INTEGER PRIMARY KEY,
    pair INTEGER NOT NULL REFERENCES pairs,
    black INTEGER NOT NULL REFERENCES players,
    white INTEGER NOT NULL REFERENCES players,
    result INTEGER NOT NULL,            -- 1 Black won, 0 draw, -1 White won
    reason INTEGER NOT NULL REFERENCES reasons,
    plies INTEGER NOT NULL,
    digest INTEGER NOT NULL,            -- of players, limits, options, opening and first moves
    fresh INTEGER NOT NULL,             -- 0 when an earlier game has the same digest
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
INSERT INTO "games" VALUES(1,1,2,1,-1,2,2,5074675902392820628,1,2,4.59390003015869297087e-02,0.0,80,0,0.0,1,2.37060003200895152986e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(2,1,1,2,-1,2,2,2904797361630260614,1,2,3.86170004276209510862e-02,0.0,80,0,0.0,1,1.91580002137925475835e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(3,2,2,1,-1,2,2,1647569338510399662,1,2,4.04899983550421893596e-02,0.0,80,0,0.0,1,2.1602000742859672755e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(4,2,1,2,-1,2,2,8718512041583810236,1,2,3.805599953921046108e-02,0.0,80,0,0.0,1,1.87679997907252982258e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(5,3,3,1,-1,2,2,-3518323068539523667,1,2,4.57380010630004107952e-02,0.0,80,0,0.0,1,2.41159996221540495753e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(6,3,1,3,-1,2,2,2011400594649382034,1,2,3.8406999919970985502e-02,0.0,80,0,0.0,1,1.90979999388218857347e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(7,4,3,1,-1,2,2,-6945132806573615465,1,2,3.95190008930512703955e-02,0.0,80,0,0.0,1,2.05010001081973314285e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(8,4,1,3,-1,2,2,5429203022036256680,1,2,3.72650001736474223434e-02,0.0,80,0,0.0,1,0.0186079996638,0.0,40,0,0.0);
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
    kind TEXT NOT NULL,                 -- warning, replay, peak or error
    host TEXT NOT NULL,
    text TEXT NOT NULL,
    message TEXT                        -- JSON: the text's template and fields, for translation
);
CREATE TABLE pair_options (
    pair INTEGER PRIMARY KEY REFERENCES pairs,
    options TEXT NOT NULL               -- JSON: the player's values by option, then the opponent's
);
CREATE TABLE pairings (
    id INTEGER PRIMARY KEY,
    player INTEGER NOT NULL REFERENCES players,
    opponent INTEGER NOT NULL REFERENCES players,
    confirmation INTEGER NOT NULL,      -- the games that test the result of a peak search or a tune
    player_limit TEXT NOT NULL,         -- the time tokens of short games; '' for the limit that was asked for
    opponent_limit TEXT NOT NULL,
    options TEXT NOT NULL,              -- '' as configured; 'each' if each pair has its own; else as in pair_options
    UNIQUE (player, opponent, confirmation, player_limit, opponent_limit, options)
);
INSERT INTO "pairings" VALUES(1,2,1,0,'','','');
INSERT INTO "pairings" VALUES(2,3,1,0,'','','');
CREATE TABLE pairs (
    id INTEGER PRIMARY KEY,             -- in order of ending
    pairing INTEGER NOT NULL REFERENCES pairings,
    round INTEGER NOT NULL,
    opening INTEGER NOT NULL,           -- an index into the shuffled book
    host INTEGER NOT NULL REFERENCES hosts,
    ended REAL NOT NULL,                -- Unix time
    aside INTEGER NOT NULL DEFAULT 0,   -- kept, but left out of every result
    cost_s REAL NOT NULL DEFAULT 0      -- slot time, without loading; 0 when unknown
);
INSERT INTO "pairs" VALUES(1,1,0,0,1,1.79908578154555582996e+09,0,3.61085900021862471476e-03);
INSERT INTO "pairs" VALUES(2,1,1,1,1,1.79908578154687118525e+09,0,4.76181000522046815603e-04);
INSERT INTO "pairs" VALUES(3,2,0,0,1,1.7990857815654585361e+09,0,6.0697279996020370163e-03);
INSERT INTO "pairs" VALUES(4,2,1,1,1,1.79908578156622433663e+09,0,4.18044000070949550718e-04);
CREATE TABLE players (
    id INTEGER PRIMARY KEY,
    series INTEGER NOT NULL REFERENCES series,
    name TEXT NOT NULL,                 -- its latest name
    fingerprint TEXT NOT NULL,          -- of its files, settings and signature
    label TEXT NOT NULL,                -- what reports show: the name, or name~N once a changed player has taken it
    family TEXT NOT NULL,               -- the training run that it is a snapshot of, or ''
    rank INTEGER NOT NULL,              -- its place in the config; snapshots are in training order
    threads INTEGER NOT NULL,
    description TEXT NOT NULL,          -- JSON: engine id, command, options sent, files and their digests
    state TEXT NOT NULL,                -- in the latest command: playing, disabled, deleted or absent
    disabled TEXT,                      -- why it is disabled
    pool INTEGER NOT NULL               -- whether it is one of `opponents`
);
INSERT INTO "players" VALUES(1,1,'base','31cb76d31fddde99232b5005e6e87e10d066940e44cca4b92808d1ec5cb0ade0','base','',0,1,'{"engine": "base", "command": ["/project/engine"], "snapshot": null, "checkpoint": null, "pattern": 0, "place": null, "swept": {}, "files": {"/project/engine": "9272e9b43c8fcb3f390f641106ddb18b13636949f956e052934fa20bc71e1953"}, "limit": "n40", "threads": 1, "hash": 1, "ponder": false, "env": [], "rating": null, "engine_id": "", "options": {}, "load_s": 0.021, "memory_mb": 2, "evidence": {"parts": {"threads": "43de3a417d75f4818c5a553268b80ce3a5805109a3bbc6b605e9fb0b8f50b485", "hash": "43de3a417d75f4818c5a553268b80ce3a5805109a3bbc6b605e9fb0b8f50b485", "ponder": "7e6e55368ace86a77858dc00de69db346d86e69c4412689e8d63238c73c9c669", "env": "ce6558960ff0913e86513e872bdd93bf836981d16dff0eee8d8d8d37c57d3972", "cwd": "055539df4a0b804c58caf46c0cd2941af10d64c1395ddd8e50b5f55d945841e6", "program": "9272e9b43c8fcb3f390f641106ddb18b13636949f956e052934fa20bc71e1953"}, "seen": {}, "outputs": ["cwd"], "unread": [], "evaluation": "", "signature": {"id name": "", "searches": "bc406e6d46b97a80", "first scores": "fc7f35e853cc0081", "long searches": "bc406e6d46b97a80"}, "time": 1799085781.5074396}}','playing',NULL,0);
INSERT INTO "players" VALUES(2,1,'new/1','9d1ddfd3f47868a54d278bafc3c880d7bd62dfdcf8d6903b6acd2fd20fc9cf50','new/1','new',1,1,'{"engine": "new", "command": ["/project/engine"], "snapshot": "/project/eval/1", "checkpoint": null, "pattern": 0, "place": 0, "swept": {}, "files": {"/project/eval/1/nn": "4355a46b19d348dc2f57c046f8ef63d4538ebb936000f3c9ee954a27460dd865", "/project/engine": "9272e9b43c8fcb3f390f641106ddb18b13636949f956e052934fa20bc71e1953"}, "limit": "n40", "threads": 1, "hash": 1, "ponder": false, "env": [], "rating": null, "engine_id": "", "options": {"EvalDir": "/project/eval/1"}, "load_s": 0.007, "memory_mb": 2, "evidence": {"parts": {"threads": "43de3a417d75f4818c5a553268b80ce3a5805109a3bbc6b605e9fb0b8f50b485", "hash": "43de3a417d75f4818c5a553268b80ce3a5805109a3bbc6b605e9fb0b8f50b485", "ponder": "7e6e55368ace86a77858dc00de69db346d86e69c4412689e8d63238c73c9c669", "env": "ce6558960ff0913e86513e872bdd93bf836981d16dff0eee8d8d8d37c57d3972", "cwd": "055539df4a0b804c58caf46c0cd2941af10d64c1395ddd8e50b5f55d945841e6", "option evaldir/nn": "4355a46b19d348dc2f57c046f8ef63d4538ebb936000f3c9ee954a27460dd865", "program": "9272e9b43c8fcb3f390f641106ddb18b13636949f956e052934fa20bc71e1953"}, "seen": {}, "outputs": ["cwd"], "unread": [], "evaluation": "4ec160df7ff100f793c550b9d1e4c958c9f3d9ef3456386ae20bb16226dc5c45", "signature": {"id name": "", "searches": "336aa9ac293db590", "first scores": "1b2fffcf527da9b9", "long searches": "336aa9ac293db590"}, "time": 1799085781.5141566}}','playing',NULL,0);
INSERT INTO "players" VALUES(3,1,'new/2','4ed3985ebeecb1e309f3ea723163e9a2c1755f1b97468868d6e66e50536dfb85','new/2','new',2,1,'{"engine": "new", "command": ["/project/engine"], "snapshot": "/project/eval/2", "checkpoint": null, "pattern": 0, "place": 1, "swept": {}, "files": {"/project/eval/2/nn": "53c234e5e8472b6ac51c1ae1cab3fe06fad053beb8ebfd8977b010655bfdd3c3", "/project/engine": "9272e9b43c8fcb3f390f641106ddb18b13636949f956e052934fa20bc71e1953"}, "limit": "n40", "threads": 1, "hash": 1, "ponder": false, "env": [], "rating": null, "engine_id": "", "options": {"EvalDir": "/project/eval/2"}, "load_s": 0.019, "memory_mb": 2, "evidence": {"parts": {"threads": "43de3a417d75f4818c5a553268b80ce3a5805109a3bbc6b605e9fb0b8f50b485", "hash": "43de3a417d75f4818c5a553268b80ce3a5805109a3bbc6b605e9fb0b8f50b485", "ponder": "7e6e55368ace86a77858dc00de69db346d86e69c4412689e8d63238c73c9c669", "env": "ce6558960ff0913e86513e872bdd93bf836981d16dff0eee8d8d8d37c57d3972", "cwd": "055539df4a0b804c58caf46c0cd2941af10d64c1395ddd8e50b5f55d945841e6", "option evaldir/nn": "53c234e5e8472b6ac51c1ae1cab3fe06fad053beb8ebfd8977b010655bfdd3c3", "program": "9272e9b43c8fcb3f390f641106ddb18b13636949f956e052934fa20bc71e1953"}, "seen": {}, "outputs": ["cwd"], "unread": [], "evaluation": "e02bf988f6d73e98208d9e7c955c2fddf828087742f952d9864fd5cb540574b6", "signature": {"id name": "", "searches": "d2a2d1a3ec08f987", "first scores": "99380c416e96c2b8", "long searches": "d2a2d1a3ec08f987"}, "time": 1799085781.5139656}}','playing',NULL,0);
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
INSERT INTO "records" VALUES(1,'startpos moves 2g2f 3c3d','1g1f 1c1d',X'0D38CB3C01000000030028000000000000001633C23C0000000003002800000000000000041DAD3C0100000003002800000000000000','');
INSERT INTO "records" VALUES(2,'startpos moves 2g2f 3c3d','1g1f 1c1d',X'3C139A3C00000000030028000000000000003DF19C3C01000000030028000000000000007C46A23C0000000003002800000000000000','');
INSERT INTO "records" VALUES(3,'startpos moves 7g7f 3c3d','1g1f 1c1d',X'3637A63C0100000003002800000000000000AEF6B03C0000000003002800000000000000787AA53C0100000003002800000000000000','');
INSERT INTO "records" VALUES(4,'startpos moves 7g7f 3c3d','1g1f 1c1d',X'D13B953C000000000300280000000000000059BF993C01000000030028000000000000006685A23C0000000003002800000000000000','');
INSERT INTO "records" VALUES(5,'startpos moves 2g2f 3c3d','1g1f 1c1d',X'6C27CA3C0200000003002800000000000000EB8EC53C00000000030028000000000000001F88AC3C0200000003002800000000000000','');
INSERT INTO "records" VALUES(6,'startpos moves 2g2f 3c3d','1g1f 1c1d',X'DC45983C000000000300280000000000000069739C3C0200000003002800000000000000755BA23C0000000003002800000000000000','');
INSERT INTO "records" VALUES(7,'startpos moves 7g7f 3c3d','1g1f 1c1d',X'8A3E9F3C0200000003002800000000000000B7F1A73C0000000003002800000000000000D07EA43C0200000003002800000000000000','');
INSERT INTO "records" VALUES(8,'startpos moves 7g7f 3c3d','1g1f 1c1d',X'CD1C923C0000000003002800000000000000CE6F983C020000000300280000000000000091299F3C0000000003002800000000000000','');
CREATE TABLE series (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    conditions TEXT NOT NULL,           -- JSON: rules, book and seed
    mode TEXT NOT NULL,
    baseline INTEGER REFERENCES players,
    current INTEGER NOT NULL,           -- whether the latest command asked for it
    verdict TEXT                        -- JSON
);
INSERT INTO "series" VALUES(1,'n40','{"max_plies": 320, "margin_ms": 500, "move_timeout_s": 120.0, "declaration": "27-point", "adjudication": null, "reference_nps": null, "seed": 0, "book": "765203ae435be535e6487951efd89fd5e37b40c47db3d7d0c8f912041299741b", "book_path": "book.sfen", "book_size": 3, "opening_plies": null}','gauntlet',1,1,NULL);
CREATE TABLE tests (
    id INTEGER PRIMARY KEY,
    player INTEGER NOT NULL REFERENCES players,
    opponent INTEGER NOT NULL REFERENCES players,
    verdict TEXT NOT NULL               -- JSON, with its hypotheses and the round at which it began
);
CREATE INDEX players_by_name ON players (name);
CREATE INDEX players_by_fingerprint ON players (series, fingerprint);
CREATE UNIQUE INDEX pairs_once ON pairs (pairing, round) WHERE NOT aside;
CREATE INDEX games_by_digest ON games (digest);
COMMIT;
PRAGMA user_version = 2;
