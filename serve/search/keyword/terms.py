"""A query's words as the index is asked for them: quoted, with their other spellings."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fieldvault.core.text import fold_text, spaced, spelling_key
from fieldvault.serve.search.keyword.query import is_cjk, is_stop_word
from fieldvault.serve.snapshot import Snapshot

_RARE = 3  # a word in fewer rows may be the start of the one that was meant
_LOOK_UP_WORDS = 2
_SHORTEST_UNKNOWN_PREFIX = 3
_SHORTEST_RARE_PREFIX = 4
_SHORTEST_CUT_ENDING = 7
_ENDINGS = ("able", "al", "ate", "ation", "ing", "ion", "ity", "ization", "ment")


class Term(NamedTuple):
    word: str
    spellings: tuple[str, ...]  # any one of these phrases is a match
    is_prefix: bool
    is_known: bool  # to the index or to the tables; else it may be a typo

    @property
    def expression(self) -> str:
        prefix = [f"{phrase(self.word)}*"] if self.is_prefix else []
        # As typed too, since the index of a format 1 snapshot is not folded.
        phrases = [*map(phrase, self.spellings), _quoted(self.word), *prefix]
        return f"({' OR '.join(dict.fromkeys(phrases))})"

    @property
    def parts(self) -> list[str]:
        """The words inside a term: `read` and `through` in `read-through`. Not in flags or numbers.

        A search for any word counts them beside the whole, so a path outweighs the words around it.
        """
        if self.word.isalnum() or self.word.startswith("-") or not any(map(str.isalpha, self.word)):
            return []
        return [run for run in re.findall(r"[^\W_]+", self.word) if not is_stop_word(run)]


def alternatives(terms: Sequence[Term]) -> list[str]:
    """Return the expressions of a search that takes any word: each term's, then their parts'."""
    parts = (phrase(part) for term in terms for part in term.parts)
    return [*dict.fromkeys([*(term.expression for term in terms), *parts])]


def phrase(text: str) -> str:
    """Quote text as an FTS5 phrase. Nowhere else does a person's text enter that language."""
    return _quoted(fold_text(text))


def _quoted(text: str) -> str:
    return '"' + spaced(text).replace('"', " ").replace("\0", " ") + '"'


def count_rows(snapshot: Snapshot, index: str, expression: str, limit: int = -1) -> int:
    count: int = snapshot.db.execute(
        f"SELECT count(*) FROM (SELECT 1 FROM {index} WHERE {index} MATCH ? LIMIT ?)",
        (expression, limit),
    ).get
    return count


def terms_for(snapshot: Snapshot, index: str, words: Sequence[str]) -> list[Term]:
    # People cut a word short in a look-up. In a sentence, a rare word is meant as it stands.
    rare = _RARE if len(words) <= _LOOK_UP_WORDS else 1
    return [_term(snapshot, index, word, rare) for word in words]


def _term(snapshot: Snapshot, index: str, word: str, rare: int) -> Term:
    if is_cjk(word):
        pairs = [word[at : at + 2] for at in range(max(1, len(word) - 1))]
        return Term(word, tuple(dict.fromkeys(pairs)), is_prefix=False, is_known=True)
    term = Term(word, (word, *_synonyms(snapshot, word)), is_prefix=False, is_known=True)
    rows = count_rows(snapshot, index, term.expression, rare)
    if rows == 0:
        is_prefix = len(word) >= _SHORTEST_UNKNOWN_PREFIX and word[-1].isalpha()
    else:
        is_prefix = rows < rare and len(word) >= _SHORTEST_RARE_PREFIX and word.isalpha()
    finished = _finished(word) if is_prefix else []
    spellings = (
        *term.spellings,
        *(f for f in finished if count_rows(snapshot, index, phrase(f), 1)),
    )
    return Term(word, spellings, is_prefix, is_known=rows > 0 or len(spellings) > 1)


def _finished(word: str) -> list[str]:
    """Finish a cut word: `enumerat` is no prefix of the stem `enumer`, but `enumerate` has it."""
    if len(word) < _SHORTEST_CUT_ENDING:
        return []
    cuts = ((ending[:at], ending[at:]) for ending in _ENDINGS for at in range(1, len(ending)))
    return [word + rest for typed, rest in cuts if word.lower().endswith(typed)]


def _synonyms(snapshot: Snapshot, word: str) -> list[str]:
    """Return a tool's other names, and the technique that a tag such as `sqli` spells."""
    if word.startswith("-"):
        return []
    names = snapshot.db.execute(
        "SELECT tool FROM tool_aliases WHERE alias = :name"
        " UNION SELECT alias FROM tool_aliases WHERE tool = :name"
        " UNION SELECT technique FROM technique_spellings WHERE spelling = :key",
        {"name": word.lower(), "key": spelling_key(word)},
    )
    return [name for (name,) in names if name.lower() != word.lower()]
