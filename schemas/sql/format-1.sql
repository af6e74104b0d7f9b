-- What a format 1 snapshot answers in place of the tables and columns that it lacks.
--
-- Without a line here, a new table is empty and a new column has its DEFAULT, or NULL. Where the
-- old rows know better, add a `CREATE TEMP VIEW name AS SELECT ... FROM documents_part.old_table`.

-- Of a command's runs it knows the first and the last, as an old database does.
CREATE TEMP VIEW history_runs AS
SELECT coalesce(iif(is_last, last_seen, first_seen), 0) AS time, 0 AS file, 0 AS position,
    row AS command, NULL AS cwd, NULL AS exit_status, NULL AS duration_ms, NULL AS host,
    NULL AS runner, NULL AS session, occurrences * is_last AS total, 0 AS mirrored
FROM documents_part.history CROSS JOIN (SELECT value AS is_last FROM json_each('[0, 1]'))
WHERE is_last OR first_seen < last_seen;
