CREATE TABLE runs (
    run       INTEGER PRIMARY KEY,
    id        TEXT NOT NULL UNIQUE,
    started   INTEGER NOT NULL, -- microseconds since 1970
    commit_id TEXT NOT NULL,
    machine   TEXT NOT NULL
) STRICT;

CREATE TABLE series (
    series   INTEGER PRIMARY KEY,
    machine  TEXT NOT NULL,
    scenario TEXT NOT NULL,
    backend  TEXT NOT NULL,
    params   TEXT NOT NULL, -- JSON
    name     TEXT NOT NULL,
    UNIQUE (machine, scenario, backend, params)
) STRICT;

-- Versions, settings and inputs. They seldom change, so runs share them.
CREATE TABLE contexts (
    context INTEGER PRIMARY KEY,
    json    TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE points (
    series  INTEGER NOT NULL REFERENCES series,
    run     INTEGER NOT NULL REFERENCES runs,
    context INTEGER NOT NULL REFERENCES contexts,
    PRIMARY KEY (series, run)
) STRICT, WITHOUT ROWID;

CREATE TABLE metrics (
    metric INTEGER PRIMARY KEY,
    series INTEGER NOT NULL REFERENCES series,
    name   TEXT NOT NULL,
    exact  INTEGER NOT NULL,
    unit   TEXT NOT NULL, -- JSON
    better TEXT NOT NULL, -- JSON
    UNIQUE (series, name)
) STRICT;

CREATE TABLE figures (
    metric INTEGER NOT NULL REFERENCES metrics,
    run    INTEGER NOT NULL REFERENCES runs,
    figure REAL NOT NULL,
    PRIMARY KEY (metric, run)
) STRICT, WITHOUT ROWID;

CREATE TABLE acceptances (
    metric     INTEGER NOT NULL REFERENCES metrics,
    first_run  INTEGER NOT NULL REFERENCES runs, -- where the change was placed at the time
    latest_run INTEGER NOT NULL REFERENCES runs, -- the newest that had been seen
    reason     TEXT NOT NULL,
    PRIMARY KEY (metric, first_run)
) STRICT, WITHOUT ROWID;
