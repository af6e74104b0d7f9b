"""The kinds that notes give: passages, commands and scripts."""

from fieldvault.schemas.kinds.kind import Column, Kind

_DAY = "iif(d.date GLOB '[0-9][0-9][0-9][0-9]*', substr(d.date || '-01-01', 1, 10), NULL)"
# To Command Vault's tools every note is a writeup, and has the tag `box` if it is of no other type.
WRITEUP_TAGS = """(SELECT tag, document FROM document_tags
    UNION SELECT writeup_type, row FROM documents WHERE mode = 'unified')"""
_ALL_TAGS = """d.row IN (SELECT document FROM json_each(?) w CROSS JOIN {}
    ON tag = w.value OR tag > w.value || '/' AND tag < w.value || '0'
    GROUP BY document HAVING count(DISTINCT w.value) = json_array_length(?))"""
# Conditions on the note, `d`, which hold for every kind in it.
NOTE_FILTERS = {
    # `0` follows `/`, so the range holds exactly the paths under the folder.
    "folder": """EXISTS (SELECT 1 FROM json_each(?) f WHERE d.path = f.value || '.md'
        OR d.path > f.value || '/' AND d.path < f.value || '0')""",
    "tags": _ALL_TAGS.format("document_tags"),
    "writeup_tags": _ALL_TAGS.format(WRITEUP_TAGS),
    "tag": """EXISTS (SELECT 1 FROM json_each(d.tags) has, json_each(?) w
        WHERE instr(has.value || '/', w.value || '/') = 1)""",
    "after": f"{_DAY} >= substr(?, 1, 10)",
    "before": f"{_DAY} <= substr(?, 1, 10)",
    "writeup_type": "d.writeup_type = ?",
    "challenge_type": "d.challenge_type = ?",
}
_PLACE = {"path": "d.path", "line": "t.line", "title": "d.title", "section": "s.name"}
_STEM = "substr(d.path, 1, length(d.path) - 3 * (d.path GLOB '*.md'))"
_NOTE = f"concat_ws(' ', d.title, nullif({_STEM}, d.title), d.tags, d.aliases, d.summary)"
_SECTION = f"s.headings || ' ' || {_NOTE}"
_USES = "t.row IN (SELECT command FROM command_tools LEFT JOIN tools ON name = tool WHERE {})"
CANONICAL_TOOL = "coalesce((SELECT tool FROM tool_aliases WHERE alias = ?), ?)"

PASSAGE = Kind(
    name="passage",
    table="chunks",
    reference="chunk",
    schema="snapshot.sql",
    loader="documents",
    columns=(
        Column("text", 1.0, "CAST(substr(:text, t.start + 1, t.end - t.start) AS TEXT)"),
        Column("heading", 2.0, "s.headings"),
        Column("context", 1.0, _NOTE),
    ),
    text=None,
    reads_as="prose",
    shown=_PLACE,
    filters={},
    # Note by note, so that a scan decompresses each once.
    order="(SELECT id FROM documents WHERE row = t.document), t.position",
)
COMMAND = Kind(
    name="command",
    table="commands",
    reference="command",
    schema="snapshot.sql",
    loader="documents",
    columns=(
        Column("text", 1.0, "t.text"),
        Column("tools", 2.0, "t.tool"),
        Column("purpose", 0.4, "t.purpose"),
        Column("context", 0.1, _SECTION),
    ),
    text="t.text",
    reads_as="command",
    shown=_PLACE | {"purpose": "nullif(t.purpose, '')"},
    filters={
        "tool": _USES.format(f"tool = {CANONICAL_TOOL}"),
        "tool_part": _USES.format(f"tool = {CANONICAL_TOOL} OR instr(tool, ?)"),
        "category": _USES.format("coalesce(category, 'misc') = ?"),
    },
)
SCRIPT = Kind(
    name="script",
    table="scripts",
    reference="script",
    schema="snapshot.sql",
    loader="documents",
    columns=(
        Column("text", 1.0, "t.text"),
        Column("purpose", 1.0, "t.purpose"),
        Column("context", 0.3, _SECTION),
    ),
    text="t.text",
    reads_as="script",
    shown=COMMAND.shown,
    filters={
        "language": "t.language = ?",
        "library": "EXISTS (SELECT 1 FROM json_each(t.libraries) WHERE value = ? COLLATE NOCASE)",
    },
)
