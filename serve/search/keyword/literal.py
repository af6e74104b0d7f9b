"""Finding text as it was typed, which an index of stems cannot."""

import re
import unicodedata
from collections.abc import Iterator

from fieldvault.core.text import fold_character
from fieldvault.serve.search.keyword.query import is_cjk

Span = tuple[int, int]


class _Unaccented(dict[int, str]):
    def __missing__(self, code: int) -> str:
        folded = fold_character(chr(code))
        self[code] = folded.lower() if len(folded) == 1 else chr(code).lower()[0]
        return self[code]


_UNACCENTED = _Unaccented()


def fold(text: str) -> str:
    """Drop case and accents. The result is as long as `text`, so that offsets hold for both."""
    if text.isascii():
        return text.lower()
    # Most text that is not ASCII nearly is, and `translate` is slow outside it.
    lowered = text.encode(errors="replace").lower().decode()
    return re.sub(r"[^\x00-\x7f]+", lambda run: run[0].translate(_UNACCENTED), lowered)


def joins_word(character: str) -> bool:
    """Whether a neighbour makes a match part of a longer word. CJK has no spaces to tell by."""
    return character.isalnum() and not is_cjk(character)


class Literal:
    """Text to find as whole words, in any spacing and case, though the flag `-p` is not `-P`."""

    def __init__(self, text: str, *, any_case: bool = False) -> None:
        text = unicodedata.normalize("NFC", text.strip())
        self._is_flag = not any_case and re.fullmatch(r"-[A-Za-z]+-?", text) is not None
        self._words = (text if self._is_flag else fold(text)).split()
        self.marks = {mark for mark in text if not (mark.isalnum() or mark.isspace())}
        self.has_letters = any(map(str.isalpha, text))
        self._starts_word = joins_word(text[0]) or (text[0] == "-" and len(text) > 1)
        self._ends_word = joins_word(text[-1])

    def spans(self, text: str, folded: str) -> Iterator[Span]:
        searched = text if self._is_flag else folded
        if not all(word in searched for word in self._words):
            return
        for found in re.finditer(r"[\W_]+".join(map(re.escape, self._words)), searched):
            start, end = found.span()
            if not (self._starts_word and joins_word(searched[start - 1 : start])) and not (
                self._ends_word and joins_word(searched[end : end + 1])
            ):
                yield start, end


def holds_all(text: str, literals: list[Literal]) -> bool:
    # Folding is the cost of reading a row, and a scan for `$?` reads them all.
    if not all(mark in text for literal in literals for mark in literal.marks):
        return False
    folded = text
    if any(literal.has_letters for literal in literals):
        text = unicodedata.normalize("NFC", text)
        folded = fold(text)
    return all(any(literal.spans(text, folded)) for literal in literals)
