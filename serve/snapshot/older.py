"""Making a snapshot of an earlier format look like today's, so that no query needs to know."""

import apsw

from fieldvault.schemas.parts import attach_empty_tables, sql

_TABLES = """SELECT name FROM pragma_table_list WHERE schema = 'documents_part' AND type = 'table'
    AND name NOT IN (SELECT name FROM temp.sqlite_schema)"""
_ADDED_COLUMNS = """SELECT concat(coalesce(dflt_value, 'NULL'), ' AS "', name, '"')
    FROM pragma_table_info(?1, 'empty')
    WHERE name NOT IN (SELECT name FROM pragma_table_info(?1, 'documents_part'))"""
_VIEWS = """SELECT sql FROM empty.sqlite_schema WHERE type = 'view'
    AND name NOT IN (SELECT name FROM temp.sqlite_schema)"""


def fill_in(db: apsw.Connection, format: int) -> None:
    """Add the tables, columns and views that the format lacks, in memory. The file is untouched."""
    attach_empty_tables(db)
    db.execute(sql(f"format-{format}.sql"))
    for (table,) in [*db.execute(_TABLES)]:
        if added := ", ".join(column for (column,) in db.execute(_ADDED_COLUMNS, (table,))):
            db.execute(f"CREATE TEMP VIEW {table} AS SELECT *, {added} FROM documents_part.{table}")
    for (view,) in [*db.execute(_VIEWS)]:  # where it is, a view sees only the empty tables
        db.execute(view.replace("CREATE", "CREATE TEMP", 1))
