"""Where a query matches in a text. The index keeps no text, so SQLite cannot say."""

import re
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import apsw

from fieldvault.core.text import INNER_WORD, fold_text
from fieldvault.serve.search.keyword.literal import Literal, Span, fold, joins_word
from fieldvault.serve.search.keyword.query import is_cjk
from fieldvault.serve.search.keyword.terms import Term
from fieldvault.serve.snapshot import Snapshot

CUT = " … "
_EXCERPT_TOKENS = 64
_EXCERPT_CHARS = 700
_WINDOW_CHARS = 260  # what surely fits in an excerpt, after its lead
_LEAD_CHARS = 80
_TOKENIZER = ["unicode61", "remove_diacritics", "2", "categories", "L* N* Co Mn Mc"]
_TOKEN = re.compile(r"[^\W_]+")
_INNER_WORD = re.compile(INNER_WORD)


class Excerpt(NamedTuple):
    text: str
    lines_before: int  # from the start of the whole text to its best match


def _stemmer(snapshot: Snapshot) -> Callable[[str], str]:
    tokenizer = snapshot.db.fts5_tokenizer("porter", _TOKENIZER)

    @lru_cache(4096)
    def stem(word: str) -> str:
        tokens = tokenizer(fold_text(word).encode(), apsw.FTS5_TOKENIZE_DOCUMENT, None)
        return "".join(str(token[-1]) for token in tokens)

    return stem


class Highlighter:
    def __init__(self, snapshot: Snapshot, terms: Sequence[Term], literals: Sequence[str]) -> None:
        self._stem = snapshot.derived(_stemmer)
        self._stems: dict[str, Term] = {}
        exact = {text: text for text in literals}
        for term in terms:
            for spelling in (*term.spellings, *term.parts):
                if spelling.isalnum() and not is_cjk(spelling):
                    self._stems[self._stem(spelling)] = term
                else:
                    exact[spelling] = term.word
        self._stems.pop("", None)
        self._literals = {Literal(text, any_case=True): word for text, word in exact.items()}

    def words_in(self, texts: Sequence[str]) -> list[set[str]]:
        """Return the query's words that each text holds."""
        starts = [*accumulate((len(text) + 1 for text in texts), initial=0)]
        held: list[set[str]] = [set() for _ in texts]
        for start, _, word in self._matches("\n".join(texts)):
            held[bisect(starts, start) - 1].add(word)
        return held

    def spans(self, text: str) -> list[Span]:
        """Return where the query matches, in order and without overlaps."""
        merged: list[Span] = []
        for start, end, _ in self._matches(text):
            if merged and start <= merged[-1][1]:
                merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
            else:
                merged.append((start, end))
        return merged

    def excerpt(self, text: str) -> Excerpt:
        """Return at most 64 tokens, where most of the query's words come together."""
        at = self.best_offset(text)
        fits = _excerpt_end(text, 0) == len(text)
        start = 0 if fits else _lead_start(text, at, _LEAD_CHARS)
        end = _excerpt_end(text, start)
        head, tail = CUT if text[:start].strip() else "", CUT if text[end:].strip() else ""
        return Excerpt(f"{head}{text[start:end].strip()}{tail}", text.count("\n", 0, at))

    def window(self, text: str, length: int) -> str:
        """Return that many characters, or all for 0, starting late enough to show the match."""
        text = text.strip()
        if not 0 < length < len(text):
            return text
        at = self.best_offset(text)
        start = 0 if at < length // 2 else _lead_start(text, at, min(_LEAD_CHARS, length // 3))
        more = "..." if start + length < len(text) else ""
        return f"{'...' if start else ''}{text[start : start + length]}{more}"

    def best_offset(self, text: str) -> int:
        matches = self._matches(text)
        best, most, last = 0, (0, 0), 0
        inside: dict[str, int] = {}  # matches of each word in the window
        for first, (start, _, word) in enumerate(matches):
            while last < len(matches) and matches[last][0] < start + _WINDOW_CHARS:
                inside[matches[last][2]] = inside.get(matches[last][2], 0) + 1
                last += 1
            if (len(inside), last - first) > most:
                best, most = start, (len(inside), last - first)
            inside[word] -= 1
            if not inside[word]:
                del inside[word]
        return best

    def _matches(self, text: str) -> list[tuple[int, int, str]]:
        """Return the start, the end and the query's word of each match, in order."""
        folded = fold(text)
        found = [
            (*span, word)
            for literal, word in self._literals.items()
            for span in literal.spans(text, folded)
        ]
        for stem, term in self._stems.items():
            found += ((*span, term.word) for span in self._stem_spans(text, folded, stem, term))
        if not folded.isascii():  # `ß` and `ﬁ` fold to two letters, so `folded` cannot hold them
            for token in re.finditer(r"\b\w*[ßæœĳﬀ-ﬆ]\w*", folded):
                if holder := self._stems.get(self._stem(token[0])):
                    found.append((*token.span(), holder.word))
        return sorted(found)

    def _stem_spans(self, text: str, folded: str, stem: str, term: Term) -> Iterator[Span]:
        # Stemming may change a word's last letter: `copy` is `copi`, and `filing` is `file`.
        root = stem[:-1] if len(stem) > 2 and stem[-1] in "eil" else stem
        at = folded.find(root)
        while at >= 0:
            token = _TOKEN.match(folded, at)
            word = token[0] if token else root
            if not word.isascii():
                word = next((word[:n] for n, c in enumerate(word) if n and is_cjk(c)), word)
            inner = _INNER_WORD.match(text, at, at + len(word))
            if not joins_word(folded[at - 1 : at]) or text[at : at + 2].istitle():
                for form in (word, inner[0].lower() if inner else word):
                    stemmed = self._stem(form)
                    if stemmed == stem or (term.is_prefix and stemmed.startswith(stem)):
                        yield at, at + len(form)
                        break
            at = folded.find(root, at + len(root))


def _lead_start(text: str, at: int, lead: int) -> int:
    """Return the start of the match's line if that is near, else of a word shortly before it."""
    earliest = max(0, at - lead)
    if earliest == 0:
        return 0
    breaks = (text.find(space, earliest, at) for space in "\n ")
    return next((found + 1 for found in breaks if found >= 0), at)


def _excerpt_end(text: str, start: int) -> int:
    tokens = re.compile(rf"(?:[\W_]*+[^\W_]++){{0,{_EXCERPT_TOKENS}}}+(?:[\W_]*+\Z|[^\w\s]*+)")
    found = tokens.match(text, start, start + _EXCERPT_CHARS)
    return found.end() if found else start
