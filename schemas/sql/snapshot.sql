-- The notes in a snapshot, format 2.
--
-- `row` is private, small and dense, because it is the FTS rowid and wide ones double the index.
-- It differs between a full and an incremental build, so it never decides an order and never
-- leaves the process. `id` is public: it derives from content and relative path, and breaks ties.
-- Offsets are into the UTF-8 bytes of a document's text. The gate reads every TEXT column for
-- secrets, and of a JSON TEXT column each string in it.

-- `format`, and the `revision` that this file is by itself, without the other parts.
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE documents (
    row INTEGER PRIMARY KEY,
    id INTEGER NOT NULL,
    identity TEXT NOT NULL,  -- digest of all that decides this document's rows
    path TEXT NOT NULL,
    filename TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    mode TEXT NOT NULL,
    type_folder TEXT NOT NULL,
    redacted INTEGER NOT NULL,
    overrides JSON TEXT NOT NULL,  -- of a kept document: metadata that its text does not hold
    title TEXT NOT NULL,
    writeup_type TEXT NOT NULL,
    challenge_type TEXT,
    difficulty TEXT,
    status TEXT NOT NULL,
    note_type TEXT,
    date TEXT,
    summary TEXT,
    tags JSON TEXT NOT NULL,
    aliases JSON TEXT NOT NULL,
    front_matter JSON TEXT NOT NULL,
    front_matter_error TEXT,
    body_start INTEGER NOT NULL,
    word_count INTEGER NOT NULL,
    characters INTEGER NOT NULL
);
CREATE INDEX documents_by_id ON documents (id);
CREATE INDEX documents_by_path ON documents (path);

-- zstd_compress of the whole text, with no dictionary: trained ones are not repeatable.
CREATE TABLE texts (document INTEGER PRIMARY KEY, compressed BLOB NOT NULL);

CREATE TABLE document_tags (
    tag TEXT NOT NULL,  -- lower case
    document INTEGER NOT NULL,
    PRIMARY KEY (tag, document)
) WITHOUT ROWID;

CREATE TABLE document_techniques (
    technique TEXT NOT NULL,
    document INTEGER NOT NULL,
    PRIMARY KEY (technique, document)
) WITHOUT ROWID;

CREATE TABLE sections (
    document INTEGER NOT NULL,
    section INTEGER NOT NULL,
    level INTEGER NOT NULL,
    name TEXT NOT NULL,
    headings JSON TEXT NOT NULL,
    line INTEGER NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    PRIMARY KEY (document, section)
) WITHOUT ROWID;

CREATE TABLE links (
    document INTEGER NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    line INTEGER NOT NULL,
    kind TEXT NOT NULL,
    target TEXT NOT NULL,
    heading TEXT NOT NULL,
    name TEXT NOT NULL,  -- `link_name` of the target
    PRIMARY KEY (document, start, end)
) WITHOUT ROWID;
CREATE INDEX links_by_name ON links (name);

-- `link_name` of each document's path and aliases. Links are resolved when they are read, so that
-- a new note changes no other document's rows.
CREATE TABLE document_names (
    name TEXT NOT NULL,
    document INTEGER NOT NULL,
    PRIMARY KEY (name, document)
) WITHOUT ROWID;

-- `text_key` is equal for equal text, spacing aside, so that repeats collapse unread.
CREATE TABLE chunks (
    row INTEGER PRIMARY KEY,
    id INTEGER NOT NULL,
    document INTEGER NOT NULL,
    text_key INTEGER NOT NULL,
    section INTEGER NOT NULL,
    position INTEGER NOT NULL,  -- from 0 within the document
    line INTEGER NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    pasted JSON TEXT NOT NULL
);
CREATE INDEX chunks_by_id ON chunks (id);
CREATE INDEX chunks_by_document ON chunks (document, start);
CREATE INDEX chunks_by_text ON chunks (text_key);

CREATE TABLE commands (
    row INTEGER PRIMARY KEY,
    id INTEGER NOT NULL,
    document INTEGER NOT NULL,
    text_key INTEGER NOT NULL,
    section INTEGER NOT NULL,
    line INTEGER NOT NULL,
    start INTEGER NOT NULL,
    tool TEXT,
    shell TEXT NOT NULL,
    text TEXT NOT NULL,
    template TEXT,  -- null where it equals the text
    purpose TEXT NOT NULL
);
CREATE INDEX commands_by_id ON commands (id);
CREATE INDEX commands_by_document ON commands (document);
CREATE INDEX commands_by_text ON commands (text_key);

-- Every tool along the command's pipes, its own among them.
CREATE TABLE command_tools (
    tool TEXT NOT NULL,
    command INTEGER NOT NULL REFERENCES commands,
    PRIMARY KEY (tool, command)
) WITHOUT ROWID;

CREATE TABLE scripts (
    row INTEGER PRIMARY KEY,
    id INTEGER NOT NULL,
    document INTEGER NOT NULL,
    text_key INTEGER NOT NULL,
    section INTEGER NOT NULL,
    line INTEGER NOT NULL,
    start INTEGER NOT NULL,
    language TEXT NOT NULL,
    libraries JSON TEXT NOT NULL,
    purpose TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX scripts_by_id ON scripts (id);
CREATE INDEX scripts_by_document ON scripts (document);
CREATE INDEX scripts_by_text ON scripts (text_key);

-- The tables that the build used, the user's additions included, so that a reader needs no others.
CREATE TABLE categories (name TEXT PRIMARY KEY, description TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE tools (name TEXT PRIMARY KEY, category TEXT NOT NULL) WITHOUT ROWID;  -- absent: misc
CREATE TABLE tool_aliases (alias TEXT PRIMARY KEY, tool TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE techniques (name TEXT PRIMARY KEY, type TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE technique_spellings (
    spelling TEXT PRIMARY KEY,  -- folded by `spelling_key`
    technique TEXT NOT NULL
) WITHOUT ROWID;

-- Contentless, and deleted from by giving the old values again: tombstones (contentless_delete)
-- would leave the totals behind BM25 stale, and an incremental build would score differently.
-- schemas/kinds says what each column holds. Marks (Mn, Mc) are letters in the scripts of India.
CREATE VIRTUAL TABLE chunks_fts USING fts5 (
    text, heading, context, output, content = '',
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co Mn Mc'"
);
CREATE VIRTUAL TABLE commands_fts USING fts5 (
    text, tools, purpose, context, gloss, content = '',
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co Mn Mc'"
);
CREATE VIRTUAL TABLE scripts_fts USING fts5 (
    text, purpose, context, content = '',
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co Mn Mc'"
);
