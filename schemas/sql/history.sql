-- Shell history in a snapshot, format 1. `row`, `id` and `text_key` are as in snapshot.sql.

CREATE TABLE history (
    row INTEGER PRIMARY KEY,
    id INTEGER NOT NULL,
    text_key INTEGER NOT NULL,
    tool TEXT,
    other_tools TEXT,  -- further along its pipes, with spaces between
    first_seen INTEGER,  -- seconds since the epoch; null if unknown
    last_seen INTEGER,
    occurrences INTEGER NOT NULL,
    source TEXT NOT NULL,  -- the file's name; its path is in the store's state
    shell TEXT NOT NULL,
    redacted INTEGER NOT NULL,  -- 0 if only files that opted out hold it
    text TEXT NOT NULL,
    template TEXT  -- null where it equals the text
);
CREATE INDEX history_by_id ON history (id);
CREATE INDEX history_by_text ON history (text_key);
CREATE INDEX history_by_date ON history (last_seen DESC, id);

CREATE VIRTUAL TABLE history_fts USING fts5 (
    text, content = '', tokenize = 'porter unicode61 remove_diacritics 2'
);
