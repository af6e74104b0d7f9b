-- Shell history in a snapshot, format 2. `row`, `id` and `text_key` are as in snapshot.sql.

-- Each distinct command, with a summary of its runs.
CREATE TABLE history (
    row INTEGER PRIMARY KEY,
    id INTEGER NOT NULL,
    text_key INTEGER NOT NULL,
    tool TEXT,
    other_tools TEXT,  -- further along its pipes, with spaces between
    first_seen INTEGER,  -- seconds since the epoch; null if unknown
    last_seen INTEGER,
    position INTEGER NOT NULL DEFAULT 0,  -- of its last run
    occurrences INTEGER NOT NULL,
    failed INTEGER NOT NULL DEFAULT 0,  -- 1 if it has failed and never worked
    source TEXT NOT NULL,  -- the name of the first file that holds it
    shell TEXT NOT NULL,
    redacted INTEGER NOT NULL,  -- 0 if only files that opted out hold it
    text TEXT NOT NULL,
    template TEXT  -- null where it equals the text
);
CREATE INDEX history_by_id ON history (id);
CREATE INDEX history_by_text ON history (text_key);
CREATE INDEX history_by_date ON history (last_seen, position);

CREATE VIRTUAL TABLE history_fts USING fts5 (
    text, gloss, content = '',
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co Mn Mc'"
);

-- The fields of `schemas.history.Run`, in order of time.
CREATE TABLE history_runs (
    time INTEGER NOT NULL,
    file INTEGER NOT NULL REFERENCES history_files,
    position INTEGER NOT NULL,
    command INTEGER NOT NULL,  -- its row in `history`
    cwd TEXT,
    exit_status INTEGER,
    duration_ms INTEGER,
    host TEXT,
    runner TEXT,
    session INTEGER,
    total INTEGER,
    mirrored INTEGER NOT NULL DEFAULT 0,  -- 1 if another file, as atuin's, knows the same run better
    PRIMARY KEY (time, file, position, command)
) WITHOUT ROWID;
CREATE INDEX runs_by_command ON history_runs (command);

CREATE TABLE history_files (
    number INTEGER PRIMARY KEY,
    name TEXT NOT NULL,  -- its path is in the store's state
    shell TEXT NOT NULL,
    redacted INTEGER NOT NULL,
    reading BLOB  -- JSON: how far it was read and what was forgotten, to restore kept history
);

-- How much of kept history this holds, so that the next build sends only the rest.
CREATE TABLE history_log (last_run INTEGER PRIMARY KEY, checksum BLOB NOT NULL);
