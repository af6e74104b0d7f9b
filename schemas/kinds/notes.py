"""The kinds that notes give: passages, commands and scripts."""

from fieldvault.schemas.kinds.kind import Column, Kind

DAY = "iif(d.date GLOB '[0-9][0-9][0-9][0-9]*', substr(d.date || '-01-01', 1, 10), NULL)"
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
    "after": f"{DAY} >= substr(?, 1, 10)",
    "before": f"{DAY} <= substr(?, 1, 10)",
    # Each pair is a key, dotted if nested, and a value that it has or lists.
    "where": """NOT EXISTS (SELECT 1 FROM json_each(?) w WHERE NOT EXISTS (
        SELECT 1 FROM json_tree(d.front_matter) f
        WHERE replace(iif(typeof(f.key) = 'integer', f.path, f.fullkey), '"', '')
            = '$.' || (w.value ->> 0) COLLATE NOCASE
        AND trim(f.atom, '[]') = trim(w.value ->> 1, '[]') COLLATE NOCASE))""",
    "writeup_type": "d.writeup_type = ?",
    "challenge_type": "d.challenge_type = ?",
}
_PLACE = {"path": "d.path", "line": "t.line", "title": "d.title", "section": "s.name", "date": DAY}
_STEM = "substr(d.path, 1, length(d.path) - 3 * (d.path GLOB '*.md'))"
# Every row of a note repeats this, as `:note`. It is cut, or a tag in each section would make the
# index grow with the square of their number; an inline tag is in its own passage's text anyway.
NOTE_CONTEXT = f"""substr(
    concat_ws(' ', d.title, nullif({_STEM}, d.title), d.aliases, d.summary, d.tags), 1, 600)"""
_SECTION = "s.headings || ' ' || :note"
_PROPERTIES = """(SELECT group_concat(atom, ' ') FROM json_tree(d.front_matter)
    WHERE substr(fullkey, 3, 5) NOT IN ('title', 'tags', 'tags[', 'alias'))"""
# The stretches of a passage between the edges in `pasted`: the author's are even, and output odd.
_SPANS = """(SELECT group_concat(CAST(substr(:text, start + 1, finish - start) AS TEXT), char(10))
    FROM (SELECT key, iif(key, t.pasted ->> (key - 1), t.start) AS start, value AS finish
        FROM json_each(json_insert(t.pasted, '$[#]', t.end))) WHERE key % 2 = {parity})"""
_USES = "t.row IN (SELECT command FROM command_tools LEFT JOIN tools ON name = tool WHERE {})"
CANONICAL_TOOL = "coalesce((SELECT tool FROM tool_aliases WHERE alias = ?), ?)"

PASSAGE = Kind(
    name="passage",
    table="chunks",
    reference="chunk",
    schema="snapshot.sql",
    loader="documents",
    columns=(
        Column("text", 1.0, _SPANS.format(parity=0)),
        Column("heading", 2.0, "s.headings"),
        Column("context", 1.0, f"concat_ws(' ', :note, iif(t.position, NULL, {_PROPERTIES}))"),
        Column("output", 0.4, _SPANS.format(parity=1)),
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
        # High weights make BM25 level off early: a command that holds a word twice is no better.
        Column("text", 3.0, "t.text"),
        Column("tools", 3.0, "t.tool"),
        Column("purpose", 1.0, "t.purpose"),
        Column("context", 0.2, _SECTION),
        Column("gloss", 3.0, "gloss(t.text)"),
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
