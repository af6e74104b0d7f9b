"""From a transcript's raw text to what may be stored: plain, short enough, and without secrets."""

import re
from collections.abc import Callable, Sequence

from fieldvault.core.terminal import ESCAPE_SEQUENCE
from fieldvault.guard.detect import DEFAULT_MASK, Detector

# How many characters are kept of a text's start and of its end. Past them it is a file's content.
SAID = (30_000, 10_000)
COMMAND = (3_000, 1_000)
OUTPUT = (500, 1_000)
LABEL = (1_000, 0)
GAP = "\n[…]\n"

Limits = tuple[int, int]
_MARGIN = 4_000  # read beyond a cut, so that a key which it would halve is still recognised
_NOT_TEXT = re.compile(f"{ESCAPE_SEQUENCE}|[\0\ud800-\udfff]")
_ONLY_A_SECRET = re.compile(r"(?=.*\d)(?=.*[A-Za-z])\S{8,200}")  # not `postgres`, nor a port
_MOST_REPEATED = 200  # values, since each is looked for in every text


def redacted(
    texts: Sequence[tuple[str, Limits]], detector: Detector, hide: Callable[[str], str]
) -> list[str]:
    """Return texts of one conversation, each redacted and then cut to its limits.

    `hide` replaces the values of the secrets store. A secret that one text gives away, as in
    `PASSWORD=…`, is masked in the others too, where an assistant repeats it with no label.
    """
    plain = [hide(_plain(text, limits)) for text, limits in texts]
    masked = detector.redact_each(plain)
    values = {
        before[found.start : found.end]: None
        for before, after in zip(plain, masked, strict=True)
        if before != after
        for found in detector.find(before)
    }
    telling = sorted(filter(_ONLY_A_SECRET.fullmatch, values), key=len, reverse=True)
    results = []
    for text, (_, limits) in zip(masked, texts, strict=True):
        result = text
        for value in telling[:_MOST_REPEATED]:
            result = result.replace(value, DEFAULT_MASK)
        result = cut(result, *limits)
        results.append(text if result == text else detector.redact(result))
    return results


def _plain(text: str, limits: Limits) -> str:
    """Return the text cut, and without colours, which could hide a secret from a rule."""
    text = cut(text, limits[0] + _MARGIN, limits[1] + _MARGIN)
    return _NOT_TEXT.sub("", text).replace("\r\n", "\n").replace("\r", "\n").strip("\n").rstrip()


def cut(text: str, start: int, end: int) -> str:
    """Return the start and the end of a long text, in whole lines where they are short enough."""
    if len(text) <= start + end + len(GAP):
        return text
    head, tail = text[:start], text[len(text) - end :]
    if (line_end := head.rfind("\n")) > start // 2:
        head = head[:line_end]
    if 0 <= (line_end := tail.find("\n")) < end // 2:
        tail = tail[line_end + 1 :]
    return f"{head}{GAP}{tail}"
