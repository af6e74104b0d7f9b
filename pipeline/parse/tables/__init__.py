"""The vocabularies of tools and techniques: ours, then whatever the user's files add or move."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fieldvault.core.errors import BadInput
from fieldvault.core.text import decode, spelling_key

BUILT_IN = (Path(__file__).with_name("tools.toml"), Path(__file__).with_name("techniques.toml"))
EVERYDAY = "misc"  # the category of everyday utilities, and of every tool that no table names


class Tables(NamedTuple):
    categories: dict[str, str]  # name: description
    tools: dict[str, str]  # name: category
    aliases: dict[str, str]  # alias: tool
    techniques: dict[str, str]  # name: type
    spellings: dict[str, str]  # spelling_key(tag): technique


def load_tables(extra_files: Sequence[Path] = ()) -> Tables:
    """Load our tables, then the user's. A later file wins, so it can move a tool or a spelling."""
    tables = Tables({}, {}, {}, {}, {})
    for file in (*BUILT_IN, *extra_files):
        try:
            _add(tables, tomllib.loads(decode(Path(file).read_bytes())))
        except (OSError, ValueError) as error:
            raise BadInput(
                f"The table {file} cannot be used: {getattr(error, 'strerror', None) or error}.",
                hint="Correct it, or take it out of the setting index.tables.",
            ) from error
    return tables


def _add(tables: Tables, content: dict[str, Any]) -> None:
    _table(content, "the file", keys=("categories", "aliases", "techniques"))
    for category, entry in _table(content.get("categories", {}), "categories").items():
        _table(entry, f"categories.{category}", keys=("description", "tools"))
        description = entry.get("description", tables.categories.get(category, ""))
        tables.categories[category] = _text(description, f"categories.{category}.description")
        for tool in _names(entry.get("tools", []), f"categories.{category}.tools"):
            tables.tools[tool] = category
            tables.aliases.pop(tool, None)
    for name, aliases in _table(content.get("aliases", {}), "aliases").items():
        tool = tables.aliases.get(name.lower(), name.lower())
        tables.tools.setdefault(tool, EVERYDAY)
        tables.aliases.update(dict.fromkeys(_names(aliases, f"aliases.{name}"), tool))
    for kind, techniques in _table(content.get("techniques", {}), "techniques").items():
        for technique, tags in _table(techniques, f"techniques.{kind}").items():
            tables.techniques[technique] = kind
            for tag in (technique, *_names(tags, f"techniques.{kind}.{technique}")):
                tables.spellings[spelling_key(tag)] = technique


def _table(value: object, where: str, keys: Sequence[str] = ()) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{where} must be a table")
    if keys and (unknown := sorted(value.keys() - keys)):
        raise ValueError(f"{where} has the key {unknown[0]!r}, and may have {', '.join(keys)}")
    return value


def _text(value: object, where: str) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{where} must be text")
    return value


def _names(value: object, where: str) -> list[str]:
    if not isinstance(value, list):
        raise ValueError(f'{where} must be a list, such as ["a", "b"]')
    return [_text(name, f"each entry of {where}").lower() for name in value]
