"""Front matter as people write it: YAML where it is YAML, and key by key where it is not."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

MAX_CHARACTERS = 65_536
MAX_DEPTH = 16
MAX_EXPANDED = 4 * MAX_CHARACTERS  # after aliases, which can multiply a few lines into gigabytes
MAX_TOML = 4096  # characters: tomllib takes quadratic time over a long dotted key

Value: TypeAlias = "str | list[Value] | dict[str, Value]"

_TOML = re.compile(rf"\+\+\+[ \t]*\n((?s:.){{0,{MAX_TOML}}}?)^\+\+\+[ \t]*$", re.MULTILINE)
_PROPERTY = re.compile(r"(?:\A- |\s*+)([\w-]++)::(?= |\n|\Z)(.*)\n?")
_PAGES = re.compile(r"#?\[\[([^\[\]]+)\]\]|#?([^\s,#][^,#\[]*)")
_OPENING = re.compile(r"---[ \t]*\n")
_CLOSING = re.compile(r"\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
# A key has a few words at most, which tells it from a sentence with a colon.
_KEY = re.compile(
    r"""^(?P<key>"[^"\n]+"|'[^'\n]+'|[\w$@][^\s:]*+(?:\ [^\s:]++){0,3}+|[\w:-]+(?=:\s))[ \t]*
    :(?:[ \t]+|$|(?=[^\s/\\]))""",
    re.MULTILINE | re.VERBOSE,
)
_CONTENT = re.compile(r"^[ \t]*+[^\s#].*", re.MULTILINE)
# YAML would read `[[Note]]` as nested lists, and cut `Fix #12` or `#a #b` at the `#`.
_MEANT_AS_TEXT = re.compile(r"""\[\[[^\[\]"']+\]\]$|#\w|[^"'\[{|>].*\s#\w""")


class Entry(NamedTuple):
    """A top-level key with its value. Offsets are in characters of the whole text."""

    key: str
    start: int
    value_start: int
    end: int  # after its last line; comments and blank lines that follow are not its own


class FrontMatter(NamedTuple):
    fields: dict[str, Value]
    entries: list[Entry]
    error: str | None
    end: int  # in characters, after the closing line; 0 if there is no front matter


class _Unreadable(Exception):
    """Invalid YAML. The arguments are the fault and its line, from 0."""


def read_front_matter(text: str) -> FrontMatter:
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end() - 1)
    if not opening or not closing:
        return FrontMatter({}, [], None, 0)
    start, end = opening.end(), closing.start() + 1
    first = _CONTENT.search(text, start, end)
    if text[start:end].strip() and not (first and _KEY.match(first[0].lstrip())):
        return FrontMatter({}, [], None, 0)  # prose between two rules
    if end - start > MAX_CHARACTERS:
        fault = f"over {MAX_CHARACTERS:,} characters long, so it was read as body text"
        return FrontMatter({}, [], fault, 0)

    entries = list(_entries(text, start, end))
    error = None
    try:
        fields = _load(text[start:end])
    except _Unreadable as unreadable:
        fault, line = unreadable.args
        error = f"line {line + 2}: {fault}"
        fields = {entry.key: _salvage(text, entry) for entry in entries}
    for entry in entries:
        value = text[entry.value_start : entry.end].strip()
        if "\n" not in value and _MEANT_AS_TEXT.match(value):
            fields[entry.key] = value
    return FrontMatter(fields, entries, error, closing.end())


def text_of(value: "Value | None") -> str | None:
    """Return a field as one text. Obsidian saves some as lists of one."""
    if isinstance(value, list):
        value = ", ".join(item for item in value if isinstance(item, str))
    return value.strip() or None if isinstance(value, str) else None


def list_of(value: "Value | None") -> list[str]:
    """Return a field as a list. People also write one as `a, b`."""
    items = value.split(",") if isinstance(value, str) else value
    return [text for item in items if (text := text_of(item))] if isinstance(items, list) else []


def _entries(text: str, start: int, end: int) -> Iterator[Entry]:
    keys = list(_KEY.finditer(text, start, end))
    for key, limit in zip(keys, [*(key.start() for key in keys[1:]), end], strict=False):
        lines = text[key.start() : limit].split("\n")[:-1]
        while not lines[-1].strip() or lines[-1].startswith("#"):
            lines.pop()
        stop = key.start() + sum(map(len, lines)) + len(lines)
        yield Entry(_unquote(key["key"]), key.start(), key.end(), stop)


def _salvage(text: str, entry: Entry) -> Value:
    written = text[entry.value_start : entry.end]
    try:
        return _load(f"key: {written}")["key"]
    except _Unreadable:
        lines = [line.strip() for line in written.split("\n") if line.strip()]
    if lines and all(line.startswith("- ") for line in lines):
        return [_unquote(line[2:].strip()) for line in lines]
    value = " ".join(lines)
    if value.startswith("[") and value.endswith("]") and value.count("[") == 1:
        return [_unquote(item.strip()) for item in value[1:-1].split(",")]
    return _unquote(value)


def _unquote(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] in "\"'" else value


def _load(source: str) -> dict[str, Value]:
    """Read YAML event by event, so that no scalar gets a type and limits apply while reading."""
    import yaml

    anchors: dict[str, tuple[Value, int, int]] = {}
    size = deepest = 0

    def build(event: Any, depth: int) -> Value:
        nonlocal size, deepest
        line, size_before = event.start_mark.line, size
        value: Value
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise _Unreadable(f"*{event.anchor} names no earlier anchor", line)
            value, expanded, height = anchors[event.anchor]
            size, depth = size + expanded, depth + height
        if depth > MAX_DEPTH:
            raise _Unreadable(f"nested more than {MAX_DEPTH} deep", line)
        if size > MAX_EXPANDED:
            raise _Unreadable(f"aliases expand past {MAX_EXPANDED:,} characters", line)
        deepest = max(deepest, depth)
        if isinstance(event, yaml.AliasEvent):
            return value
        if isinstance(event, yaml.ScalarEvent):
            value = "" if not event.style and event.value in ("~", "null") else event.value
            size += len(event.value)
        else:
            items = []
            while not isinstance(child := next(events), yaml.CollectionEndEvent):
                items.append(build(child, depth + 1))
            value = items if isinstance(event, yaml.SequenceStartEvent) else _pairs(items, line)
        size += 1
        if event.anchor:
            anchors[event.anchor] = (value, size - size_before, deepest - depth)
        return value

    try:
        events = yaml.parse(source, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        roots = [build(event, 0) for event in events if isinstance(event, yaml.NodeEvent)]
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        fault = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise _Unreadable(fault, mark.line if mark else 0) from error
    fields = roots[0] if roots else {}
    if not isinstance(fields, dict):
        raise _Unreadable("a space must follow the colon after a key", 0)
    return fields


def _pairs(items: list[Value], line: int) -> dict[str, Value]:
    pairs: dict[str, Value] = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key, str):
            raise _Unreadable("a value that starts with {{ needs quotes", line)
        if key in pairs:
            raise _Unreadable(f"the key {key!r} is repeated here or further down", line)
        pairs[key] = value
    return pairs


def fields_of(text: str, front_matter: FrontMatter) -> dict[str, Value]:
    """Return the note's fields, whether they are YAML, Hugo's TOML or Logseq's properties.

    The last two stay part of the body, so that the writing tools, which edit YAML, never drop them.
    """
    return front_matter.fields or _toml_fields(text) or _properties(text)


def aliases_of(fields: dict[str, Value]) -> list[str]:
    named = {key.lower(): value for key, value in fields.items()}
    return list_of(named.get("aliases") or named.get("alias"))


def _properties(text: str) -> dict[str, Value]:
    """Return the `key:: value` lines that open a page. Links name such a page by its title."""
    fields: dict[str, Value] = {}
    position = 0
    while found := _PROPERTY.match(text, position, MAX_CHARACTERS):
        key, value, position = found[1], found[2].strip(), found.end()
        is_list = key.lower() in ("tags", "alias")
        fields[key] = (
            [page or word.strip() for page, word in _PAGES.findall(value)] if is_list else value
        )
    if "title" in fields:
        fields["alias"] = [*aliases_of(fields), fields["title"]]
    return fields


def _toml_fields(text: str) -> dict[str, Value]:
    """Return Hugo's front matter, between `+++` lines, without its tables; nothing if invalid."""
    if not (block := _TOML.match(text)):
        return {}
    import tomllib

    try:
        fields = tomllib.loads(block[1])
    except (tomllib.TOMLDecodeError, RecursionError):
        return {}
    return {
        key: [_as_text(item) for item in value] if isinstance(value, list) else _as_text(value)
        for key, value in fields.items()
        if not isinstance(value, dict)
    }


def _as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
