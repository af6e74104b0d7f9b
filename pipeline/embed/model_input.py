"""The words that the model is given for a passage, a command or a script. Pure functions."""

import re
from collections.abc import Sequence

from fieldvault.schemas.catalogue import Catalogue
from fieldvault.serve.search.explain import gloss, parts_of
from fieldvault.serve.search.sentences import Sentence, windows

_COMMAND_CHARACTERS = 200
_GLOSS_CHARACTERS = 300
_SCRIPT_CHARACTERS = 400
_TITLE_CHARACTERS = 300
_HEADING_CHARACTERS = 80
_PURPOSE_CHARACTERS = 200
# These mean nothing to the model, and without them many commands are one text, embedded once.
_NOISE = r"""(?x) \b\d{1,3}(?:\.\d{1,3}){3}\b | \{[A-Z_]*REDACTED\}
    | \b(?=[A-Za-z]*\d)[A-Za-z0-9+=]{20,} | 2>\s*/dev/null | 2>&1 | /usr/share/(?:\S+/)?"""


def _squeezed(text: str, limit: int) -> str:
    return " ".join(text.split())[:limit]


def passage_windows(title: str, heading: str, passage: Sequence[Sentence]) -> list[str]:
    """Return the prose in windows of whole sentences, each saying where it is from."""
    label = _squeezed(title, _TITLE_CHARACTERS)
    if heading not in ("", title):
        label += f" > {_squeezed(heading, _HEADING_CHARACTERS)}"
    return [f"{label}\n{' '.join(window.values())}" for window in windows(passage)]


def command_input(command: str, catalogue: Catalogue) -> str:
    """Return the command, and then a comment that says what its programs and options do."""
    code = _squeezed(re.sub(_NOISE, "", command[: 6 * _COMMAND_CHARACTERS]), _COMMAND_CHARACTERS)
    return f"{code} # {gloss(parts_of(command, catalogue))[:_GLOSS_CHARACTERS]}"


def purpose_input(purpose: str, heading: str) -> str:
    """Return the author's words for a command, which get a vector of their own."""
    words = ": ".join(filter(None, dict.fromkeys((heading[:_HEADING_CHARACTERS], purpose))))
    return _squeezed(words, _PURPOSE_CHARACTERS)


def script_input(code: str, language: str, purpose: str) -> str:
    label = f"{language} script. {_squeezed(purpose, _PURPOSE_CHARACTERS)}"
    return f"{label}\n{_squeezed(code, _SCRIPT_CHARACTERS)}"
