"""The built-in rules, and one pass over a text for the places where each might apply.

A trigger is a regular expression over lower-cased text that begins with literal text, or with a
choice of it. Aho-Corasick finds those beginnings and needs no warming up, which an automaton of
whole triggers would in every process. The rest of a trigger is compiled when first needed.
A trigger in another script is a plain word, and is looked for only in a text that has its letters.
"""

import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from heapq import merge
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, Protocol

from ahocorasick_rs import BytesAhoCorasick, Implementation

from fieldvault.guard.detect.findings import DEFAULT_MASK, NEAR_LINES, Finding, Span
from fieldvault.guard.detect.haystack import Haystack, Reading
from fieldvault.guard.detect.readers.assignments import AssignmentReader
from fieldvault.guard.detect.readers.commands import CommandReader
from fieldvault.guard.detect.readers.key_blocks import KeyBlockReader
from fieldvault.guard.detect.readers.labels import LabelReader
from fieldvault.guard.detect.readers.manifests import SecretManifestReader
from fieldvault.guard.detect.readers.nearby import NearbyReader
from fieldvault.guard.detect.readers.patterns import PatternReader

# From the most to the least specific, since the first rule to find a value names it.
_FILES = ("keys", "flags", "vendors", "formats", "commands", "names")
WINDOW = 1 << 18  # bytes scanned at once, which bounds the list of hits

_CHARACTER = r"(?:[^\\()\[\]{}|?*+.^$]|\\\W)"
_CHOICE = re.compile(
    rf"""(?: (?P<text>(?:{_CHARACTER}(?![?*+{{]))++|{_CHARACTER})
           | \[(?!\^)(?P<characters>[^\\\]-]++-?)\]
           | \(\?:(?P<texts>(?:(?!\\\|){_CHARACTER}|\|)++)\)
         )(?P<optional>\?)?+(?![*+{{?])""",
    re.VERBOSE,
)

_Hit = tuple[int, int, list[int]]
_Matcher = Callable[[bytes, int], re.Match[bytes] | None]


class Reader(Protocol):
    lines: int  # the most that it reads from a trigger, if blank ones are among them

    @property
    def triggers(self) -> list[str]:
        """Where to read, in the form that `split` takes apart."""

    def read(self, haystack: Haystack, start: int, end: int) -> Reading:
        """The secrets that the trigger from `start` to `end` announces."""


_READERS: dict[str, Callable[..., Reader]] = {
    "block": KeyBlockReader,
    "pattern": PatternReader,
    "command": CommandReader,
    "assignment": AssignmentReader,
    "label": LabelReader,
    "nearby": NearbyReader,
    "manifest": SecretManifestReader,
}


class Rule(NamedTuple):
    name: str
    mask: str
    reader: Reader
    catches: Sequence[str] = ()
    leaves: Sequence[str] = ()


@cache
def built_in_rules() -> tuple[Rule, ...]:
    rules = []
    for file in _FILES:
        source = (Path(__file__).parent / "rules" / f"{file}.toml").read_text(encoding="utf-8")
        tables = tomllib.loads(source)
        words = tables.pop("words", {})
        for kind, entries in tables.items():
            for name, entry in entries.items():
                if shared := entry.pop("words", None):
                    entry["names"] += words[shared]
                mask = entry.pop("mask", DEFAULT_MASK)
                samples = entry.pop("catches"), entry.pop("leaves")
                rules.append(Rule(name, mask, _READERS[kind](**entry), *samples))
    return tuple(rules)


class RuleSet:
    """Runs rules only where their triggers stand, so that most are never even compiled."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self.triggers = Triggers([rule.reader.triggers for rule in rules])
        self._far = [number for number, rule in enumerate(rules) if rule.reader.lines > NEAR_LINES]

    def candidates(self, haystack: Haystack) -> tuple[list[Finding], bool]:
        """What the rules find, in their order, and whether one read past NEAR_LINES."""
        found: list[tuple[int, Span]] = []
        read_to = [0] * len(self._rules)
        for start, end, numbers in self.triggers.hits(haystack):
            for number in numbers:
                if start >= read_to[number]:
                    spans, read_to[number] = self._rules[number].reader.read(haystack, start, end)
                    for span in spans:
                        found.append((number, span))
        rules = self._rules
        findings = [Finding(*span, *rules[number][:2]) for number, span in sorted(found)]
        return findings, any(read_to[number] for number in self._far)


def split(trigger: str) -> tuple[list[str], str]:
    """Every literal that `trigger` can begin with, and the pattern for what must follow it."""
    literals, position = [""], 0
    while choice := _CHOICE.match(trigger, position):
        text, characters, texts, optional = choice.groups()
        options = [text] if text else texts.split("|") if texts else [*characters]
        options = [_unescaped(option) for option in options] + [""] * bool(optional)
        literals = [literal + option for literal in literals for option in options]
        position = choice.end()
    return literals, trigger[position:]


class Triggers:
    """Finds the triggers of all rules at once."""

    def __init__(self, triggers_by_rule: Sequence[Sequence[str]]) -> None:
        uses: dict[str, dict[str, list[int]]] = {}
        self._non_ascii: dict[str, list[int]] = {}
        for number, triggers in enumerate(triggers_by_rule):
            for trigger in triggers:
                if not trigger.isascii():
                    self._non_ascii.setdefault(trigger, []).append(number)
                    continue
                literals, rest = split(trigger)
                for literal in literals:
                    uses.setdefault(literal, {}).setdefault(rest, []).append(number)
        self._uses = [tuple(rests.items()) for rests in uses.values()]
        self._overlap = max(map(len, uses))
        self._literals = BytesAhoCorasick(map(str.encode, uses), implementation=Implementation.DFA)

    def hits(self, haystack: Haystack) -> Iterator[_Hit]:
        """The start and end of each trigger in the text, with the numbers of its rules."""
        residue = haystack.non_ascii.lower()
        words = [word for word in self._non_ascii if word.replace(" ", "") in residue]
        if not words:
            return self._ascii_hits(haystack.lowered)
        others = sorted(
            (*found.span(), self._non_ascii[word])
            for word in words
            for found in re.finditer(f"(?i){word}", haystack.text)
        )
        return merge(self._ascii_hits(haystack.lowered), others, key=itemgetter(0))

    def _ascii_hits(self, lowered: bytes) -> Iterator[_Hit]:
        uses = self._uses
        for window in range(0, len(lowered), WINDOW):
            offset = max(0, window - self._overlap)
            part = lowered[offset : window + WINDOW]
            for index, start, end in self._literals.find_matches_as_indexes(part, overlapping=True):
                if (end := end + offset) <= window:
                    continue
                for rest, numbers in uses[index]:
                    if not rest:
                        yield start + offset, end, numbers
                    elif match := _matcher(rest)(lowered, end):
                        yield start + offset, match.end(), numbers


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text) if "\\" in text else text


@cache
def _matcher(pattern: str) -> _Matcher:
    return re.compile(pattern.encode(), re.MULTILINE).match
