"""The vocabularies of tools and techniques: ours, then whatever the user's files add or move."""

import tomllib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from fieldvault.core.errors import BadInput
from fieldvault.core.text import decode, spelling_key
from fieldvault.pipeline.dag.recipe import UserTable, user_tables
from fieldvault.schemas.catalogue import EVERYDAY, Catalogue
from fieldvault.schemas.settings import Settings

BUILT_IN = (
    Path(__file__).with_name("categories.toml"),
    Path(__file__).with_name("techniques.toml"),
)


class Tables(NamedTuple):
    catalogue: Catalogue
    categories: dict[str, str]  # name: description
    tools: dict[str, str]  # name: category; the catalogue's own, as are the aliases
    aliases: dict[str, str]  # alias: tool
    techniques: dict[str, str]  # name: type
    spellings: dict[str, str]  # spelling_key(tag): technique


def tables_for(settings: Settings) -> Tables:
    """Return our tables with the user's additions, which are loaded again only once they change."""
    return tables_with(*user_tables(settings))


@lru_cache(maxsize=1)
def tables_with(*additions: UserTable) -> Tables:
    """`tables_for`, for a caller that asks often and has read the user's files once."""
    return load_tables([file for file, _ in additions])


def load_tables(extra_files: Sequence[Path] = ()) -> Tables:
    """Load our tables and then the user's: catalogue rows from `.tsv` files, the rest from TOML.

    A later file wins, so a user can move a tool or give a spelling to another technique.
    """
    catalogue = Catalogue()
    tables = Tables(catalogue, {}, catalogue.categories, catalogue.aliases, {}, {})
    for file in (*BUILT_IN, *extra_files):
        try:
            text = decode(file.read_bytes())
            if file.suffix.lower() == ".tsv":
                catalogue.add(text)
            else:
                _add(tables, tomllib.loads(text))
        except (OSError, ValueError) as error:
            raise BadInput(
                f"The table {file} cannot be used: {getattr(error, 'strerror', None) or error}.",
                hint="Correct it, or take it out of the setting index.tables.",
            ) from error
    for category in set(tables.tools.values()):
        tables.categories.setdefault(category, "")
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
            tables.catalogue.words.discard(tool)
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
