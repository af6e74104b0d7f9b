-- Vectors in a snapshot, format 2: one file for each part that is embedded.

CREATE TABLE vector_model (
    identity TEXT NOT NULL,  -- digest of the model and of how texts are prepared for it
    model TEXT NOT NULL  -- digest of the model alone, which a query's encoder must match
);

-- One row for each document, so that an edit replaces one row and a reader loads them in bulk.
-- A kind outside notes has one for each block of its rows, under a negative number.
CREATE TABLE vectors (
    document INTEGER PRIMARY KEY,
    identity TEXT NOT NULL,  -- the document's, when these were made
    owners BLOB NOT NULL,  -- a `schemas.kinds.OWNER` for each vector
    vectors BLOB NOT NULL  -- int8, end to end; only their direction has meaning
);
