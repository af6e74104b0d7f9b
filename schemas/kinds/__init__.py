"""The table of kinds. The loader, the gate, the embedder, the filters and `find` all go by it."""

from struct import Struct

from fieldvault.schemas.kinds.conversation import CONVERSATION
from fieldvault.schemas.kinds.history import HISTORY
from fieldvault.schemas.kinds.kind import Kind
from fieldvault.schemas.kinds.notes import COMMAND, PASSAGE, SCRIPT

__all__ = ["COMMAND", "CONVERSATION", "HISTORY", "KINDS", "PASSAGE", "SCRIPT", "Kind"]

# Add at the end: a stored vector names its kind by its place here.
KINDS = {kind.name: kind for kind in (PASSAGE, COMMAND, SCRIPT, HISTORY, CONVERSATION)}

OWNER = Struct("<iii")  # of a vector: its kind's place, its row, and its passage's row
NO_CHUNK = -1
# The vectors of a kind outside notes are stored in blocks. In place of a document's row, the first
# has this number, and each next one is a step lower.
GROUP_STEP = 16
VECTOR_GROUPS = {
    kind.name: -place
    for place, kind in enumerate((kind for kind in KINDS.values() if not kind.in_notes), 1)
}
