"""The kind that shell history gives: one row for each distinct line, and the filters on runs."""

from fieldvault.schemas.kinds.kind import Column, Kind
from fieldvault.schemas.kinds.notes import CANONICAL_TOOL

OUTCOMES = ("success", "failure")
NEWEST_FIRST = "t.last_seen DESC, t.position DESC, t.id"  # undated last, in the order typed
_USES = f"instr(concat_ws(' ', '', t.tool, t.other_tools, ''), ' ' || {CANONICAL_TOOL} || ' ')"
TOOL_FILTERS = {"tool": _USES, "tool_part": f"instr(t.tool, ?) OR {_USES}"}


def run_filters(r: str) -> dict[str, str]:
    """Return the conditions on a run's circumstances, in a table of that alias."""
    return {
        "after": f"{r}.time >= max(1, unixepoch(?))",
        "before": f"{r}.time BETWEEN 1 AND unixepoch(?)",
        "cwd": f"""EXISTS (SELECT 1 FROM json_each(?)
            WHERE instr(replace({r}.cwd, '\\', '/') || '/', value) = 1)""",
        "outcome": f"({r}.exit_status = 0) = (? = 'success')",
        "runner": f"? IN (lower({r}.runner), iif({r}.runner IS NULL, 'user', 'assistant'))",
    }


RUN_FILTERS = run_filters("r")
HISTORY = Kind(
    name="history",
    table="history",
    reference="history",
    schema="history.sql",
    loader="history",
    columns=(Column("text", 3.0, "t.text"), Column("gloss", 3.0, "gloss(t.text)")),
    text="t.text",
    reads_as="command",
    shown={"path": "t.source"},
    filters={
        "after": "t.last_seen >= unixepoch(?)",
        "before": "t.first_seen <= unixepoch(?)",
        **TOOL_FILTERS,
    },
    in_notes=False,
    origin="t.source",
    order=NEWEST_FIRST,
    order_beats_score=True,
    runs="history_runs",
    run_filters=RUN_FILTERS,
    failed="t.failed",
)
