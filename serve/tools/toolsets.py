"""The table of operations, by area. An area is imported only when one of its tools is wanted."""

from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import Any

from fieldvault.core.errors import BadInput
from fieldvault.schemas.environment import is_on, variable
from fieldvault.schemas.tools.tool import Tool
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.tools.operation import Operation

_READING_AREAS = {
    "find": ("serve.search.hybrid.operations",),
    "writeups": ("serve.tools.writeups.operations", "serve.tools.history"),
    "history": ("serve.tools.history",),
    "notes": ("serve.notes.operations",),
}
# Every declaration is sent with each request that an assistant makes, so the default is small.
CORE = ("vault_find", "read_context", "vault_read", "vault_related", "vault_list", "vault_stats")
SETS = ("core", *_READING_AREAS, "all")


def _operations(*modules: str) -> list[Operation]:
    return [op for module in modules for op in import_module(f"fieldvault.{module}").OPERATIONS]


def call(tool: Tool, vault: Vault, arguments: Mapping[str, Any]) -> Any:
    """Check the arguments and answer one of the tools that read, as a server would."""
    modules = (module for area in _READING_AREAS.values() for module in area)
    operations = (operation for module in modules for operation in _operations(module))
    return next(each for each in operations if each.tool is tool)(vault, arguments)


def reading(names: Iterable[str]) -> list[Operation]:
    """Return the operations of these sets or single tools, each once."""
    chosen = [operation for name in names for operation in _named(name)]
    return list({operation.tool.name: operation for operation in chosen}.values())


def _named(name: str) -> list[Operation]:
    if name in _READING_AREAS:
        return _operations(*_READING_AREAS[name])
    everything = {operation.tool.name: operation for operation in reading(_READING_AREAS)}
    if name == "all":
        return list(everything.values())
    if name == "core":
        return [everything[tool] for tool in CORE]
    if name not in everything:
        raise BadInput(
            f"`{name}` is neither a set of tools nor a tool that reads.",
            hint=f"The sets are: {', '.join(SETS)}.",
        )
    return [everything[name]]


def writing() -> list[Operation]:
    return _operations("author.operations")


def administering() -> list[Operation]:
    """Return the operations that change the store, if the environment allows them."""
    is_allowed = variable("VAULT_ALLOW_ADMIN") == "1" and not is_read_only()
    return _operations("pipeline.operations") if is_allowed else []


def is_read_only() -> bool:
    return is_on("VAULT_READONLY")
