"""The kind that the assistants' transcripts give: what was said, what was run, and its output."""

from fieldvault.schemas.kinds.history import TOOL_FILTERS, run_filters
from fieldvault.schemas.kinds.kind import Column, Kind

ROLES = ("user", "assistant", "command", "output")  # a conversation's `shape` gives a place here

_OWN = "(SELECT {} FROM conversations WHERE id = t.conversation)"
_IS_RUN = "t.role IN ('command', 'output')"
_COMMAND = f"SELECT n.text FROM turns n WHERE {_IS_RUN} AND n.row = t.row - (t.role = 'output')"
_NEXT_COMMAND = f"""SELECT n.text FROM turns n WHERE {_IS_RUN} AND n.role = 'command'
    AND n.row BETWEEN t.row + 1 AND {_OWN.format("last_row")} ORDER BY n.row LIMIT 1"""
_CIRCUMSTANCES = run_filters("t")  # what was said has a time and a folder too
_SHOWN_CHARACTERS = 300

CONVERSATION = Kind(
    name="conversation",
    table="turns",
    reference="conversation",
    schema="conversations.sql",
    loader="conversations",
    columns=(
        Column("text", 1.0, "t.text"),
        Column("context", 1.0, "iif(t.role = 'output', '', concat_ws(' ', t.purpose, t.label))"),
    ),
    text="t.text",
    reads_as="prose",
    shown={
        "path": _OWN.format("path"),
        "line": "t.line",
        "title": _OWN.format("title"),
        "purpose": "t.purpose",
        "date": "strftime('%FT%T+00:00', nullif(t.time, 0), 'unixepoch')",
        "role": "t.role",
        "cwd": "t.cwd",
        "exit_status": "t.exit_status",
        "runner": f"iif({_IS_RUN}, coalesce(t.runner, 'user'), NULL)",
        "command": f"substr(({_COMMAND}), 1, {_SHOWN_CHARACTERS})",
        "next_command": f"substr(({_NEXT_COMMAND}), 1, {_SHOWN_CHARACTERS})",
    },
    filters=_CIRCUMSTANCES | TOOL_FILTERS | {"runner": f"{_IS_RUN} AND {_CIRCUMSTANCES['runner']}"},
    in_notes=False,
    origin="t.conversation",
    order="t.time DESC, t.id",
    weight=0.9,
    runs="conversation_runs",
)
