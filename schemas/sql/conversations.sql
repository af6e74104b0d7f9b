-- Conversations in a snapshot, format 2. `row`, `id` and `text_key` are as in snapshot.sql.
--
-- A conversation is replaced whole, so its turns have consecutive rows, in the order in which they
-- happened, and a turn's neighbours are found by arithmetic.

CREATE TABLE conversations (
    first_row INTEGER PRIMARY KEY,
    last_row INTEGER NOT NULL,
    id INTEGER NOT NULL UNIQUE,
    identity TEXT NOT NULL,  -- digest of all that decides its rows
    started INTEGER NOT NULL,  -- seconds since the epoch; 0 if unknown
    ended INTEGER NOT NULL,
    client TEXT NOT NULL,
    project TEXT,  -- the folder in which it began
    path TEXT NOT NULL,  -- of the transcript, when it was last read
    title TEXT NOT NULL,
    shape BLOB NOT NULL  -- two bytes a row, so that ranking reads no text: its role, and its words
);

-- A row is a passage of what was said, a command, or the output of the command in the row before.
CREATE TABLE turns (
    row INTEGER PRIMARY KEY,
    id INTEGER NOT NULL,
    conversation INTEGER NOT NULL,  -- its id
    text_key INTEGER NOT NULL,
    turn INTEGER NOT NULL,  -- the same for all rows that one kept turn gave
    line INTEGER NOT NULL,  -- of the transcript
    time INTEGER NOT NULL,
    role TEXT NOT NULL,  -- user, assistant, command or output
    cwd TEXT,
    exit_status INTEGER,  -- this and the next five are a command's, and its output's too
    duration_ms INTEGER,
    runner TEXT,  -- null if the user ran it
    tool TEXT,
    other_tools TEXT,  -- further along its pipes, with spaces between
    purpose TEXT,
    label TEXT,  -- the assistant's own name for a command; in a first row, the title and project
    text TEXT NOT NULL
);
CREATE INDEX turns_by_id ON turns (id);
CREATE INDEX turns_by_text ON turns (text_key);
CREATE INDEX runs_by_time ON turns (time, line) WHERE role = 'command';

-- As history_runs, for whatever lists the runs of both.
CREATE VIEW conversation_runs AS
SELECT row AS command, time, line AS position, cwd, exit_status, duration_ms, NULL AS host, runner,
    0 AS mirrored
FROM turns WHERE role = 'command';

CREATE VIRTUAL TABLE turns_fts USING fts5 (
    text, context, content = '',
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co Mn Mc'"
);
