"""The write tools. Listing them loads neither the parser nor the pipeline."""

from importlib import import_module
from typing import Any

from fieldvault.schemas.tools import authoring
from fieldvault.schemas.tools.tool import Tool
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.tools.operation import Operation

_PARAMETERS = {
    "id": "note_id",
    "newId": "new_id",
    "type": "note_type",
    "headingPath": "heading_path",
    "expectedRevision": "revision",
    "dropSecrets": "drop_secrets",
}


def _operation(tool: Tool, function: str) -> Operation:
    def run(vault: Vault, **arguments: Any) -> Any:
        write = getattr(import_module("fieldvault.author.edit.writes"), function)
        return write(vault, **{_PARAMETERS.get(name, name): v for name, v in arguments.items()})

    return Operation(tool, run)


CREATE = _operation(authoring.CREATE_NOTE, "create")
OVERWRITE = _operation(authoring.WRITE, "overwrite")
APPEND = _operation(authoring.APPEND_SECTION, "append")
REPLACE = _operation(authoring.REPLACE_SECTION, "replace")
MOVE = _operation(authoring.MOVE_NOTE, "move")
OPERATIONS = (CREATE, OVERWRITE, APPEND, REPLACE, MOVE)
