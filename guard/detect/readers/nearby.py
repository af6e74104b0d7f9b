"""Values that can only be passwords, anywhere on a line that speaks of logging in or of secrets.

This is the net under the other readers, for the wordings, programs and functions that none knows.
"""

import string

from fieldvault.guard.detect.findings import Span
from fieldvault.guard.detect.haystack import Haystack, Reading, regex
from fieldvault.guard.detect.names import is_about_a_secret, is_harmless
from fieldvault.guard.detect.values import is_decorated, is_unmistakable

REACH = 200  # characters on either side of the word
MIN_LENGTH, MAX_LENGTH = 7, 64

_CHARACTER = r"[\w!@#$%^&*+~?-]"
# The first digit or sign after a letter, which every such value has, and the rest of its word.
_CLUE = regex(
    rf"""(?x) [\d!@#$%^&*+] (?:(?<=[A-Za-z].)|(?<=[A-Za-z][_-]\d)) {_CHARACTER}{{0,{MAX_LENGTH}}}+
    (?=\.?(?:[\s"'`)<,;\]]|\\n|\Z)) (?<={_CHARACTER}{{{MIN_LENGTH}}})"""
)
_WORD_BYTES = (string.ascii_letters + string.digits + "_!@#$%^&*+~?-").encode()
_STARTS_WORD = regex(r"""(?<![^\s"'`(>=:,\[])|(?<=\\n)""")
# A word that makes the value a name or an id, however it looks.
_NAMES_IT = regex(
    r"""(?ix)(?: (?:\b|_|(?-i:(?<=[a-z])(?=[A-Z])))
                 (?: ids?|uuid|guid|sid|user|name|username|account|login|as|by|for|from|on|in|at|of
                   | host|server|domain|ssid|file|commit|version|request|trace|session|job|build
                   | hash|digest|checksum|fingerprint|nonce|state|salt|code|error|ref|class|type
                   | model|tag|cursor )
               | [cx]srf\w*+ | [ ]-[uUlLdHh] )["'`]?[ ]*+[:=]?[ ]*+["'`\[]?\Z"""
)
# In a script whose grammar we do not know, any word will do.
_OFFERS_IT = regex(
    r"""(?ix)(?: ["'`(>] | \w: | \\n | (?:\b(?:with|using|use|try|is|and|mit|avec|con)|[:=/>→])[ ]
               | key= | [\u0370-\u1fff\u3040-\ud7ff][ ]
               | \b(?:(?:re)?set|chang|rotat|has[lł]o).*\bto[ ] )\Z"""
)
_NAMED_AFTER = regex(
    r""" (?:is|was|as|for|als|comme|como) (?:the|my|our|your|his|her|their|an?) """
)


class NearbyReader:
    """Reads the line around one of `names`."""

    lines = 1

    def __init__(self, names: list[str]) -> None:
        self.triggers = names

    def read(self, haystack: Haystack, start: int, end: int) -> Reading:
        text, data = haystack.text, haystack.data
        first = max(start - REACH, data.rfind(b"\n", max(0, start - REACH), start) + 1)
        last = line_end if (line_end := data.find(b"\n", end, end + REACH)) >= 0 else end + REACH
        spans = []
        for clue in _CLUE.finditer(text, first, last):
            word = first + len(data[first : clue.start()].rstrip(_WORD_BYTES)), clue.end()
            word = word[0] + text.startswith("\\n", word[0] - 1), word[1]
            if word[1] - word[0] <= MAX_LENGTH and (span := _password(text, *word)):
                spans.append(span)
        if spans and (is_harmless(text, end) or is_about_a_secret(text, end, end)):
            return (), end
        return spans, last if line_end >= 0 else end


def _password(text: str, start: int, end: int) -> Span | None:
    """The word from `start` to `end` without any emphasis, if it is a password."""
    word = text[start:end]
    value = word.strip("*") if word[0] == word[-1] == "*" else word
    if not (_STARTS_WORD.match(text, start) and is_unmistakable(value)):
        return None
    before = text[max(0, start - 30) : start].rpartition("\n")[2]
    if _NAMES_IT.search(before):
        return None
    if not (is_decorated(value) or _OFFERS_IT.search(before) or _NAMED_AFTER.match(text, end)):
        return None
    start += word.index(value)
    return start, start + len(value)
