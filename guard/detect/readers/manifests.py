"""The data of a Kubernetes Secret, in YAML or JSON. All of it is secret, whatever its keys."""

from collections.abc import Iterator

from fieldvault.guard.detect.findings import Span
from fieldvault.guard.detect.haystack import Haystack, Reading, regex
from fieldvault.guard.detect.values import is_literal
from fieldvault.guard.detect.words import unquoted

MAX_MANIFEST_LENGTH = 32_768

_NEXT_DOCUMENT = regex(r"""(?m)^[ \t>]*+(?:---|```|~~~|EOF\b|(?:-[ ])?"?(?:apiVersion|kind)"?:)""")
_DATA = regex(
    r"(?m)^(?P<margin>[ \t>-]*+)(?:data|stringData):[ \t]*+\r?$"
    r"""|["\s](?:data|stringData)\\?"?:[ ]?\{"""
)
_ENTRY = regex(
    r"""(?x)\n(?: (?P<margin>[ \t>]*+)[\w."'/-]++:[ \t]*+
                  (?: [|>][+-]?(?P<block>(?:\r?\n(?P=margin)[ \t].*+)++)
                    | (?P<value>"[^"\n]*+"|'[^'\n]*+'|(?:[^\s]|[ ]++(?![\s\#]))*+).*+ )
                | [ \t]*+(?:\#.*+|\r)?(?=\n) )"""
)
_JSON_ENTRY = regex(r"""\s*+(\\?")[\w./-]++\1:[ ]?\1((?:(?!\1)(?:\\.|.))*+)\1,?""")


class SecretManifestReader:
    """Reads the `data` and `stringData` of the object whose `kind` is at the trigger."""

    lines = MAX_MANIFEST_LENGTH

    def __init__(self, triggers: list[str]) -> None:
        self.triggers = triggers

    def read(self, haystack: Haystack, start: int, end: int) -> Reading:
        text = haystack.text
        first, last = _document(haystack, start, end)
        spans = [
            span
            for data in _DATA.finditer(text, first, last)
            for span in _entries(text, data.end(), last, data["margin"])
            if is_literal(text[slice(*span)]) or "\n" in text[slice(*span)]
        ]
        return spans, end


def _document(haystack: Haystack, start: int, end: int) -> Span:
    """The object around a `kind`. Its keys come in any order, and `kubectl` puts `data` first."""
    text, lowered = haystack.text, haystack.lowered
    floor = max(0, start - MAX_MANIFEST_LENGTH)
    floor = max(floor, lowered.rfind(b"kind", floor, start))
    first = max(
        floor, *(lowered.rfind(edge, floor, start) for edge in (b"\n---", b"```", b"apiversion"))
    )
    if lowered.startswith(b"kind", first) and first < start:
        first = start  # with no edge between two objects, what stands above is the other's
    limit = lowered.find(b"kind", end, end + MAX_MANIFEST_LENGTH)
    is_kind = limit >= 0 and lowered.startswith((b'kind"', b"kind\\", b"kind:"), limit)
    last = limit if is_kind else end + MAX_MANIFEST_LENGTH
    edges = (
        edge for edge in _NEXT_DOCUMENT.finditer(text, end, last) if "apiVersion" not in edge[0]
    )
    return first, next((edge.start() for edge in edges), last)


def _entries(text: str, position: int, limit: int, margin: str | None) -> Iterator[Span]:
    """The values of a mapping: in JSON if it has no `margin`, or else those indented past it."""
    if margin is None:
        while entry := _JSON_ENTRY.match(text, position, limit):
            yield entry.span(2)
            position = entry.end()
        return
    while entry := _ENTRY.match(text, position, limit):
        position = entry.end()
        if entry["margin"] is None:
            continue
        if len(entry["margin"]) <= len(margin):
            return
        if block := entry["block"]:
            yield (
                entry.end("block") - len(block.lstrip()),
                entry.start("block") + len(block.rstrip()),
            )
        else:
            yield unquoted(text, *entry.span("value"))
