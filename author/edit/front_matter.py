"""Writing front matter: a new block, or changes to single keys that leave the other lines alone."""

import json
import re
from collections.abc import Iterator, Mapping

from fieldvault.author.edit.markup import Markup
from fieldvault.core.edits import Edit, edited
from fieldvault.core.errors import BadInput
from fieldvault.pipeline.parse.markdown.front_matter import Entry, Value, read_front_matter
from fieldvault.schemas.notes import KNOWN_FIELDS

# Text that every YAML reader takes for that text, and not for a number, a truth value or syntax.
_PLAIN = re.compile(
    r"(?!(?i:true|false|null|yes|no|on|off|[\d._e+-]+)$)\w[^:#]*(?<!\s)|\d+-\d+-\d+"
)
_LIST_SYNTAX = re.compile(r"[,\[\]{}?]")
_LINE_COMMENT = re.compile(r"^#.*\n", re.MULTILINE)
_END_COMMENT = re.compile(r"(?<![ \t])[ \t]+#\s.*")


def block(fields: Mapping[str, Value]) -> str:
    """Write `fields` as front matter: the known keys in their usual order, then the others."""
    keys = {**{key: None for key in KNOWN_FIELDS if key in fields}, **fields}
    return "".join(["---\n", *(f"{_yaml(key)}: {_yaml(fields[key])}\n" for key in keys), "---\n"])


def _yaml(value: Value, nested: bool = False) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_yaml(item, True) for item in value)}]"
    if isinstance(value, dict):
        pairs = (f"{_yaml(key, True)}: {_yaml(item, True)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if (
        value.isprintable()
        and _PLAIN.fullmatch(value)
        and not (nested and _LIST_SYNTAX.search(value))
    ):
        return value
    # JSON's strings are YAML's, except that YAML wants a few more characters escaped.
    quoted = json.dumps(value, ensure_ascii=False)
    return re.sub(
        "[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda c: json.dumps(c[0])[1:-1], quoted
    )


def closing_line(note: Markup) -> int:
    """The offset of the line that closes the front matter, where a new key goes."""
    return note.text.rfind("\n", 0, note.front_matter.end - 1) + 1


def merge_edits(note: Markup, given: Markup) -> list[Edit]:
    """Lay the keys of `given` over those of `note`. An empty value removes a key that had text."""
    old, new = note.front_matter, given.front_matter
    if not new.end or given.text[: new.end] == note.text[: old.end]:
        return []
    if not old.end:
        return [Edit(0, 0, f"{given.text[: new.end].rstrip()}\n\n")]
    expected = dict(old.fields)
    for key, value in new.fields.items():
        if value == "" and old.fields.get(key) != "" and isinstance(old.fields.get(key, ""), str):
            expected.pop(key, None)
        else:
            expected[key] = value
    edits = sorted(_key_edits(note, given, expected), key=lambda edit: edit[:2])
    if read_front_matter(edited(note.text[: old.end], edits)).fields != expected:
        raise BadInput(
            "Nothing was written: this front matter cannot be changed key by key "
            "without changing what its other keys mean.",
            hint="Start each key at the left margin and use no YAML anchors, or edit the file.",
        )
    return edits


def _key_edits(note: Markup, given: Markup, expected: Mapping[str, Value]) -> Iterator[Edit]:
    current = {entry.key: entry for entry in note.front_matter.entries}
    known_comments = set(_LINE_COMMENT.findall(note.text, 0, note.front_matter.end))
    last = closing_line(note)

    def new_comments(start: int, end: int) -> str:
        comments = _LINE_COMMENT.findall(given.text, start, end)
        return "".join(comment for comment in comments if comment not in known_comments)

    yield from (
        Edit(e.start, e.end, "") for e in note.front_matter.entries if e.key not in expected
    )
    done = 0
    for entry in given.front_matter.entries:
        old = current.pop(entry.key, None)
        place = old.start if old else last
        yield Edit(place, place, new_comments(done, entry.start))
        done = entry.end
        if entry.key not in expected:
            continue
        if old is None:
            yield Edit(last, last, given.text[entry.start : entry.end])
        elif changed := _changed_entry(note, old, given, entry):
            yield Edit(old.start, old.end, changed)
    yield Edit(last, last, new_comments(done, given.front_matter.end))


def _changed_entry(note: Markup, old: Entry, given: Markup, new: Entry) -> str | None:
    """The new lines of a key, or None if the old ones say the same in any spelling."""
    was, now = note.text[old.start : old.end], given.text[new.start : new.end]
    value = note.front_matter.fields.get(old.key)
    same = value == given.front_matter.fields.get(new.key)
    if same and not (note.front_matter.error or _END_COMMENT.search(now)):
        return None
    comment = _END_COMMENT.search(was.partition("\n")[0])
    if comment and not _END_COMMENT.search(now):
        without = read_front_matter(f"---\n{was.replace(comment[0], '', 1)}---\n")
        if without.fields.get(old.key) == value:  # so that `#` was not inside quotes
            return now.replace("\n", f"{comment[0]}\n", 1)
    return now
