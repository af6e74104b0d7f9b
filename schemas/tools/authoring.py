"""The tools that write notes. The first four have claude-code-vault's names and arguments."""

from fieldvault.schemas.fields import Field
from fieldvault.schemas.notes import STATUSES, TYPES
from fieldvault.schemas.tools.notes import ID
from fieldvault.schemas.tools.tool import Tool

SOURCE = Field("source", "string", "Which source folder, by name or path, if there are several.")
EXPECTED_REVISION = Field(
    "expectedRevision", "string", "The `revision` that you read. Refuses if the note has changed."
)
HEADING_PATH = Field(
    "headingPath",
    "array",
    'Every heading from the outermost down, without `#`: ["Title", "Section"].',
    required=True,
)
CONTENT = Field("content", "string", "Markdown.", required=True)
DROP_SECRETS = Field(
    "dropSecrets", "boolean", "Delete the secrets whose masks are not sent back.", False
)
_WRITTEN = ("note", "createdStubs", "suggestedLinks", "searchable", "warnings")

CREATE_NOTE = Tool(
    "vault_create_note",
    "Record a decision, trap or procedure as a new note. Search first, and add to a note that"
    " exists rather than repeat it. A [[link]] to a missing note makes a stub there.",
    (
        ID,
        Field("type", "string", f"Usually one of: {', '.join(TYPES)}.", required=True),
        Field("title", "string", "The note's title.", required=True),
        Field("body", "string", "Markdown, starting with its own `# heading`.", required=True),
        Field("tags", "array", "Tags, without `#`.", []),
        Field("description", "string", "What the note covers, in a line.", ""),
        Field("summary", "string", "Its conclusion, shown in search results.", ""),
        Field("status", "string", "How far it can be trusted.", "current", enum=STATUSES),
        SOURCE,
    ),
    _WRITTEN,
    "write",
    only_adds=True,
)
WRITE = Tool(
    "vault_write",
    "Replace a note's body. Front matter in `content` is merged over the note's, and an empty"
    " value removes a key. Send masks such as {REDACTED} back as read: their values are kept.",
    (ID, CONTENT, EXPECTED_REVISION, SOURCE, DROP_SECRETS),
    _WRITTEN,
    "write",
)
APPEND_SECTION = Tool(
    "vault_append_section",
    "Add text at the end of one section of a note, after its subsections.",
    (ID, HEADING_PATH, CONTENT, EXPECTED_REVISION, SOURCE),
    _WRITTEN,
    "write",
    only_adds=True,
)
REPLACE_SECTION = Tool(
    "vault_replace_section",
    "Replace all that is under one heading of a note, subsections included. The heading stays.",
    (ID, HEADING_PATH, CONTENT, EXPECTED_REVISION, SOURCE, DROP_SECRETS),
    _WRITTEN,
    "write",
)
MOVE_NOTE = Tool(
    "vault_move_note",
    "Move or rename a note, and rewrite the links to it and from it.",
    (ID, Field("newId", "string", "The id to give it.", required=True), EXPECTED_REVISION, SOURCE),
    ("note", "updatedNotes", "searchable", "warnings"),
    "write",
)
