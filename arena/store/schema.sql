-- Format 2. A change needs a new version, and a migration in migrations.py.

-- Games that may be compared: one time control, under one set of conditions.
CREATE TABLE series (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    conditions TEXT NOT NULL,           -- JSON: rules, book and seed
    mode TEXT NOT NULL,
    baseline INTEGER REFERENCES players,
    current INTEGER NOT NULL,           -- whether the latest command asked for it
    verdict TEXT                        -- JSON
);

-- Each sequential test that was begun, so that changed bounds never decide on games already seen.
CREATE TABLE tests (
    id INTEGER PRIMARY KEY,
    player INTEGER NOT NULL REFERENCES players,
    opponent INTEGER NOT NULL REFERENCES players,
    verdict TEXT NOT NULL               -- JSON, with its hypotheses and the round at which it began
);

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
CREATE INDEX players_by_name ON players (name);
CREATE INDEX players_by_fingerprint ON players (series, fingerprint);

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

CREATE TABLE hosts (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    time_scale REAL NOT NULL,
    barred INTEGER NOT NULL DEFAULT 0   -- its games were set aside, and it gets no more
);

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
CREATE UNIQUE INDEX pairs_once ON pairs (pairing, round) WHERE NOT aside;

CREATE TABLE pair_options (
    pair INTEGER PRIMARY KEY REFERENCES pairs,
    options TEXT NOT NULL               -- JSON: the player's values by option, then the opponent's
);

CREATE TABLE reasons (id INTEGER PRIMARY KEY, name TEXT NOT NULL);

-- Numbers only, so that a million rows read quickly. Pair N holds games 2N - 1 and 2N.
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
CREATE INDEX games_by_digest ON games (digest);

CREATE TABLE records (
    game INTEGER PRIMARY KEY REFERENCES games,
    position TEXT NOT NULL,
    moves TEXT NOT NULL,
    searches BLOB NOT NULL,             -- per search, little-endian: f32 ms, i32 score, u16 depth, u64 nodes
    detail TEXT NOT NULL                -- after a fault: what happened, and the last protocol lines
);

-- Games played out although adjudication would have ended them.
CREATE TABLE audits (
    game INTEGER PRIMARY KEY REFERENCES games,
    called INTEGER NOT NULL,            -- the result that adjudication would have given
    later_ms REAL NOT NULL              -- search time after the call
);

-- One row for each `arena run`.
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

CREATE TABLE notices (
    id INTEGER PRIMARY KEY,
    command INTEGER NOT NULL REFERENCES commands,
    at REAL NOT NULL,
    kind TEXT NOT NULL,                 -- warning, replay, peak or error
    host TEXT NOT NULL,
    text TEXT NOT NULL,
    message TEXT                        -- JSON: the text's template and fields, for translation
);

-- Digests already known, so that unchanged files are not read again.
CREATE TABLE contents (path TEXT PRIMARY KEY, digest TEXT NOT NULL, size INTEGER NOT NULL, stamp TEXT NOT NULL);
