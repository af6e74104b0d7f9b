"""What a person typed, taken apart. Nothing in it is ever an operator."""

import re
from typing import Literal, NamedTuple

from fieldvault.core.errors import BadInput
from fieldvault.core.text import CJK

MAX_QUERY_CHARS = 1000

_STOP_WORDS = frozenset(
    """
    a about again also am an and any are aren't as at be because been being but by can can't cannot
    could did didn't do does doesn't doing don't for from had has have having he her here him his
    how how's i i'd i'll i'm i've if in into is isn't it it's its just me my of on once or our
    please she should so some such than that that's the their them then there there's these they
    this those to too us use used using very was wasn't we we're we've were what what's when where
    where's which while who who's whom whose why will with would you you're your
    """.split()  # noqa: SIM905
)
# "The certipy command that I ran" says nothing by these; "command injection" does.
_FILLERS = frozenset({"command", "commands", "ran", "run", "thing", "way"})
_SEPARATORS = str.maketrans(dict.fromkeys('"“”`*(){}^\\\0，。、？！；：「」（）', " "))
_OPENERS, _CLOSERS = "'‘’[<¿¡", "'’]>?!,.;:…"


class Query(NamedTuple):
    words: tuple[str, ...]  # what is looked up in the index
    literals: tuple[str, ...]  # words whose punctuation the index drops, such as `-sV` or `|`
    verbatim: str  # the whole query, if `words` lose some of it; else ""
    stop_words: tuple[str, ...]  # that were left out
    asks: Literal["explanation", "question", "task"]  # by its first word


def check_length(query: str) -> None:
    if len(query) > MAX_QUERY_CHARS:
        raise BadInput(f"The query is longer than {MAX_QUERY_CHARS:,} characters.")


def parse_query(text: str) -> Query:
    check_length(text)
    typed = text.encode(errors="replace").decode().replace("\0", " ").split()
    pieces = split_words(" ".join(typed)) or typed
    marks = [piece for piece in pieces if not has_token(piece)]
    words = _without_stop_words([piece for piece in pieces if has_token(piece)])
    literals = [word for word in words if not word.isalnum() or (is_cjk(word) and word[2:])]
    is_lossy = words != typed or (len(typed) > 1 and bool(literals))
    return Query(
        tuple({word.lower(): word for word in words}.values()),
        tuple(dict.fromkeys([*literals, *marks])),
        unquoted(" ".join(typed)) if words and is_lossy else "",
        tuple(piece for piece in pieces if is_stop_word(piece) and piece not in words),
        _asks(text),
    )


def _asks(text: str) -> Literal["explanation", "question", "task"]:
    """Tell `why did it fail` from `what is a lease`, and both from `how do I list them`."""
    opening = " ".join(re.findall("[a-z]+", text.lower())[:4])
    if re.match(r"(?:why|where|when)\b", opening):
        return "explanation"
    if re.match(r"how (?:to|(?:do|can) (?:i|you|we))\b", opening) or "command" in opening:
        return "task"
    is_question = re.match(r"(?:how|what|which|who|is|are|was|were|do|does|did|can)\b", opening)
    return "question" if is_question else "task"


def split_words(text: str) -> list[str]:
    """Words without the punctuation of the sentence around them."""
    if not text.isascii():
        text = re.sub(f"[{CJK}]+", r" \g<0> ", text)
    pieces = text.translate(_SEPARATORS).split()
    return [p.lstrip(_OPENERS).rstrip(_CLOSERS) if has_token(p) else p for p in pieces]


def _without_stop_words(words: list[str]) -> list[str]:
    stops = [is_stop_word(word) for word in words]
    if any(stops):
        ends_phrase = [*stops[1:], True]
        stops = [
            stop or (last and word.lower() in _FILLERS)
            for word, stop, last in zip(words, stops, ends_phrase, strict=True)
        ]
    kept = [word for word, stop in zip(words, stops, strict=True) if not stop]
    return [word.removesuffix("'s").removesuffix("’s") for word in kept] or words


def is_stop_word(word: str) -> bool:
    return word.lower().replace("’", "'") in _STOP_WORDS


def has_token(text: str) -> bool:
    return any(map(str.isalnum, text))


def is_cjk(word: str) -> bool:
    return not word.isascii() and re.match(f"[{CJK}]", word) is not None


def unquoted(text: str) -> str:
    inner = text[1:-1]
    return inner if inner.strip() and text[0] == text[-1] and text[0] in "\"'`" else text
