"""The tools that read project notes. Their names and arguments are claude-code-vault's."""

from fieldvault.schemas.fields import Field
from fieldvault.schemas.tools.tool import Tool

ID = Field("id", "string", "The note's path from the root, without `.md`.", required=True)
_READ_ID = ID._replace(help="A note's id, or a hit's `path`.", alias="path")
QUERY = Field("query", "string", "What to look for.", required=True)
MAX_CHARS = Field("maxChars", "integer", "The most characters to return.", 8000, minimum=1)
DEPTH = Field("depth", "integer", "How many links away to look.", 1, minimum=1, maximum=2)
FOLDER = Field("folder", "string", "Only notes under this folder.")
STATUS = (
    Field("includeDeprecated", "boolean", "Include deprecated notes.", False),
    Field("staleWeight", "number", "Multiplies a stale note's score.", 0.7, minimum=0, maximum=1),
)
FILTER = (
    FOLDER,
    Field("tag", ("string", "array"), "Only notes with this tag, or with any of these."),
    Field("after", "string", "Only notes dated on or after this day (YYYY-MM-DD)."),
    Field("before", "string", "Only notes dated on or before this day (YYYY-MM-DD)."),
    Field(
        "hyde",
        "boolean",
        "Also search with an answer drafted by Anthropic's API. Needs ANTHROPIC_API_KEY.",
        False,
    ),
)
_ENVELOPE = ("results", "truncated")


def _limit(default: int, maximum: int | None = None) -> Field:
    return Field(
        "limit", "integer", "The most results to return.", default, minimum=1, maximum=maximum
    )


SEARCH = Tool(
    "vault_search",
    "Find project notes by keyword: a name, an identifier or an error message. Try it before"
    " searching the code, since a decision or a known trap may already be written down.",
    (QUERY, _limit(10), *STATUS, MAX_CHARS),
    _ENVELOPE,
)
SEMANTIC_SEARCH = Tool(
    "vault_semantic_search",
    "Find project notes by meaning. Ask it why or how something works before searching the code.",
    (QUERY, _limit(10), *FILTER, *STATUS, MAX_CHARS),
    _ENVELOPE,
)
SEARCH_CHUNKS = Tool(
    "vault_search_chunks",
    "Find the passages that answer a question, with their text. Cheaper than reading whole notes.",
    (QUERY, _limit(5), *FILTER, *STATUS, MAX_CHARS),
    _ENVELOPE,
)
SEARCH_CHUNKS_WITH_CONTEXT = Tool(
    "vault_search_chunks_with_context",
    "Find the passages that answer a question, and the notes linked to and from them.",
    (QUERY, _limit(5), DEPTH, *FILTER, *STATUS, MAX_CHARS),
    ("chunks", "chunksTruncated", "neighbors", "truncated"),
)
_NOTE_KEYS = ("id", "title", "tags", "status", "type", "summary", "lastVerified")
READ = Tool(
    "vault_read",
    "Read a note, or part of it, with its links and glossary terms. Pass `revision` to a write as"
    " `expectedRevision`, so that it cannot overwrite a newer edit.",
    (
        _READ_ID,
        Field("section", "string", "Only what is under this heading."),
        Field("maxChars", "integer", "The most text to return.", minimum=1, alias="max_chars"),
        Field("offset", "integer", "The last reply's nextOffset.", minimum=0),
        Field("resolveJargon", "boolean", "Define its glossary terms.", True),
    ),
    (*_NOTE_KEYS, "content", "links", "backlinks", "resolvedTerms"),
)
READ_WITH_CONTEXT = Tool(
    "vault_read_with_context",
    "Read one note whole, and the opening of each note linked to or from it, closest first.",
    (_READ_ID, DEPTH, MAX_CHARS._replace(help="The most characters to spend on the linked notes.")),
    ("note", "neighbors", "truncated"),
)
LIST = Tool(
    "vault_list",
    "List notes by title, with their summaries and status.",
    (
        Field("tag", "string", "Only notes with this tag."),
        MAX_CHARS,
        Field("cursor", "string", "The `nextCursor` of the page before."),
    ),
    _ENVELOPE,
)
RELATED = Tool(
    "vault_related",
    "List a note's links and the notes that link to it.",
    (_READ_ID,),
    ("forwardLinks", "backlinks"),
)
TOUR = Tool(
    "vault_tour",
    "List the notes that the rest depend on most. Start here in a project that is new to you.",
    (FOLDER, _limit(10, maximum=200), MAX_CHARS),
    _ENVELOPE,
)
OUTLINE = Tool(
    "vault_outline",
    "Show each note's title and headings, to see what is written down without reading it.",
    (
        FOLDER,
        Field("maxDepth", "integer", "The deepest heading level.", 2, minimum=1, maximum=6),
        MAX_CHARS,
    ),
    ("outline", "truncated", "noteCount"),
)
LINT = Tool(
    "vault_lint",
    "Check every note for dead links, bad front matter, missing sections, age and duplicates.",
    (
        Field("staleDays", "integer", "Days before `lastVerified` is too old.", 180, minimum=1),
        Field("staleStubDays", "integer", "Days before a stub is too old.", 7, minimum=1),
    ),
    ("level", "code", "message", "noteId", "file", "line"),
    returns_list=True,
)

NEED_VECTORS = frozenset(
    tool.name for tool in (SEMANTIC_SEARCH, SEARCH_CHUNKS, SEARCH_CHUNKS_WITH_CONTEXT)
)
