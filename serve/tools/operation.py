"""A tool's declaration joined to the function that answers it. Every adapter calls these."""

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from fieldvault.core.errors import BadInput
from fieldvault.schemas.fields import check_all
from fieldvault.schemas.tools.tool import Tool
from fieldvault.serve.snapshot.reader import Vault

MAX_READ_ARGUMENT_CHARS = 100_000
as_sent = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode  # a result, over MCP


class Operation(NamedTuple):
    tool: Tool
    run: Callable[..., Any]  # run(vault, **arguments) returns JSON data

    def __call__(self, vault: Vault, arguments: Mapping[str, Any]) -> Any:
        if self.tool.profile == "read" and _size(arguments) > MAX_READ_ARGUMENT_CHARS:
            raise BadInput(f"The arguments are longer than {MAX_READ_ARGUMENT_CHARS:,} characters.")
        given = dict(arguments)
        for field in self.tool.arguments:
            if field.alias and field.alias in given and field.name not in given:
                given[field.name] = given.pop(field.alias)
            given[field.name] = field.as_meant(given.get(field.name))
        return self.run(vault, **check_all(self.tool.arguments, given))


def _size(arguments: Mapping[str, Any]) -> int:
    return len(json.dumps([*arguments.values()], ensure_ascii=False))
