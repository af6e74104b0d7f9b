"""The kind that shell history gives: one row for each distinct line."""

from fieldvault.schemas.kinds.kind import Column, Kind
from fieldvault.schemas.kinds.notes import CANONICAL_TOOL

_USES = f"instr(concat_ws(' ', '', t.tool, t.other_tools, ''), ' ' || {CANONICAL_TOOL} || ' ')"

HISTORY = Kind(
    name="history",
    table="history",
    reference="history",
    schema="history.sql",
    loader="history",
    columns=(Column("text", 1.0, "t.text"),),
    text="t.text",
    reads_as="command",
    shown={"path": "t.source", "date": "date(t.last_seen, 'unixepoch')"},
    filters={
        "after": "t.last_seen >= unixepoch(?)",
        "before": "t.first_seen <= unixepoch(?)",
        "tool": _USES,
        "tool_part": f"instr(t.tool, ?) OR {_USES}",
    },
    in_notes=False,
    origin="t.source",
    order="t.last_seen DESC, t.id",
    order_beats_score=True,
)
