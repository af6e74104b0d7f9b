"""Edits to an assistant's settings, in JSON or TOML, which belong to the user and not to us.

Read a file with `read_settings`, change the dictionary, and give it to `write_settings`.
"""

import json
import os
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from fieldvault.core.durable import rewriting
from fieldvault.core.errors import BadInput

Json = dict[str, Any]


def refusal(path: Path, cause: str, hint: str = "Correct it, then try again.") -> BadInput:
    return BadInput(f"{path} was left as it is, because {cause}.", hint)


def read_settings(path: Path) -> Json:
    """Parse a file; a missing or blank one is empty. Refuses one that could not be kept whole."""
    data, is_toml = _content(path), path.suffix == ".toml"
    try:
        text = data.decode(json.detect_encoding(data))
        if is_toml:
            import tomllib

            return tomllib.loads(text)
        settings = json.loads(text, object_pairs_hook=_once_each) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        raise refusal(path, f"it is not {'TOML' if is_toml else 'plain JSON'} ({error})") from None
    if not isinstance(settings, dict):
        raise refusal(path, "it is not a JSON object")
    return settings


def section(path: Path, settings: Json, key: str) -> Json:
    """The object under `key`, such as `mcpServers`. If there is none, a new one, not attached."""
    members = settings.get(key)
    if not isinstance(members, dict | None):
        raise refusal(path, f"its `{key}` is not an object")
    return {} if members is None else members


def read_section(path: Path, *keys: str) -> Json:
    """Read a file, and return the object that `keys` lead to, one inside the other."""
    members = read_settings(path)
    for key in keys:
        members = section(path, members, key)
    return members


def render(path: Path, settings: Json) -> str:
    """The file's new text, with its order of keys, its indent and its comments."""
    before = _content(path)
    if path.suffix == ".toml":
        return _toml(path, before.decode(json.detect_encoding(before)), settings)
    second_line = before.partition(b"\n")[2]
    indent = second_line[: len(second_line) - len(second_line.lstrip(b" \t"))].decode() or "  "
    return json.dumps(settings, indent=indent, ensure_ascii=False) + "\n"


def write_settings(path: Path, settings: Json) -> None:
    """Save `settings` if they differ, keeping the file's line ends, its mode and any link."""
    if settings == read_settings(path):
        return
    text, newline = render(path, settings), "\r\n" if b"\r\n" in _content(path) else "\n"
    target = Path(os.path.realpath(path))
    target.parent.mkdir(mode=0o750, parents=True, exist_ok=True)
    with rewriting(target) as partial:
        # The only characters that UTF-8 cannot hold are lone surrogates, which JSON escapes so.
        partial.write_text(text, "utf-8", errors="backslashreplace", newline=newline)


def snippet(path: Path, settings: Json) -> str:
    """`settings` in the language of `path`, for the user to paste into a file that we refused."""
    return _toml(path, "", settings) if path.suffix == ".toml" else json.dumps(settings, indent=2)


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


def _once_each(pairs: list[tuple[str, Any]]) -> Json:
    members: Json = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {key!r} appears twice")
        members[key] = value
    return members


def _toml(path: Path, before: str, settings: Json) -> str:
    import tomllib

    import tomlkit

    with suppress(ValueError, tomlkit.exceptions.TOMLKitError):
        document = tomlkit.parse(before.replace("\r\n", "\n"))
        _update(document, settings)
        # Among dotted keys, tomlkit puts a new table where it captures the keys that follow.
        emptied: Json = {key: {} for key, value in settings.items() if value == {}}
        if emptied | tomllib.loads(document.as_string()) == settings:
            return document.as_string()
    hint = "Write its dotted keys as [tables], then try again."
    raise refusal(path, "the edit would change other settings", hint)


def _update(table: MutableMapping[str, Any], values: Json) -> None:
    """Make `table` equal `values` key by key, since replacing a table would drop its comments."""
    for key in table.keys() - values.keys():
        del table[key]
    for key, value in values.items():
        if isinstance(value, dict) and isinstance(table.get(key), MutableMapping):
            _update(table[key], value)
        elif table.get(key) != value:
            table[key] = value
