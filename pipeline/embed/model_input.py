"""The words that the model is given for a passage, a command or a script. Pure functions."""

import re
from functools import cache
from pathlib import Path

from fieldvault.core.shell.programs import WRAPPERS, invocations

WINDOW_CHARACTERS = 700  # about 150 tokens: the model was trained on short texts
CODE_CHARACTERS = 400
_TITLE_CHARACTERS = 300
_HEADING_CHARACTERS = 80
_PURPOSE_CHARACTERS = 160
_PROGRAMS = Path(__file__).with_name("programs.tsv")
# Patterns are compiled on first use, which an unchanged `vault index` never reaches.
_NOT_PROSE = r"""(?mx)
    ^[ \t>]*(?:```|~~~).*                 # a fence's own line
    | !\[\[[^\[\]\n]*\]\]                 # images, embedded or linked
    | !\[[^\[\]\n]*\]\([^()\n]*\)
    | (?<=\])\([^()\s]*\)                 # a link's target
    | </?(?:img|div|p|br|a|figure|figcaption|span|details|summary|center)\b[^<>\n]*>
    | \{%[^{}\n]*%\}                      # GitBook tags
    | ^(?:[┌└]─|[\w.-]+@[\w.-]+:\S*[$#]).*  # a prompt whose command was too trivial to keep
    | \{[A-Z_]+_REDACTED\}
    | [!-~]{60,}                          # encoded data
    | [-=*_#|~+]{3,}                      # rules and table borders
    | \*\*|`
"""
_ENCODED_TAIL = r"(?<=[A-Za-z0-9]{16})[A-Za-z0-9]{16,}"  # of a hash or of base64


@cache
def _programs() -> dict[str, str]:
    lines = _PROGRAMS.read_text(encoding="utf-8").splitlines()
    return dict(line.split("\t") for line in lines if not line.startswith("#"))


def _squeezed(text: str, limit: int | None = None) -> str:
    return " ".join(text.split())[:limit]


def passage_windows(title: str, heading: str, prose: str) -> list[str]:
    """Whole sentences, packed into windows that each say where they are from."""
    prose = _squeezed(re.sub(_NOT_PROSE, " ", prose))
    if not any(map(str.isalpha, prose)):
        return []
    windows: list[str] = []
    for sentence in re.split(r"(?<=[.!?]) ", prose):
        for piece in _pieces(sentence):
            if windows and len(windows[-1]) + 1 + len(piece) <= WINDOW_CHARACTERS:
                windows[-1] += f" {piece}"
            else:
                windows.append(piece)
    label = _squeezed(title, _TITLE_CHARACTERS)
    if heading not in ("", title):
        label += f" > {_squeezed(heading, _HEADING_CHARACTERS)}"
    return [f"{label}\n{window}" for window in windows]


def _pieces(sentence: str) -> list[str]:
    if len(sentence) <= WINDOW_CHARACTERS:
        return [sentence]
    from textwrap import wrap

    return wrap(sentence, WINDOW_CHARACTERS)


def command_input(command: str, purpose: str = "") -> str:
    """The command, then a comment that says what its programs do and why it was run."""
    command = command[: 4 * CODE_CHARACTERS]
    runs = (run for chain in invocations(command) for run in chain if run.name not in WRAPPERS)
    meanings = dict.fromkeys(_programs().get(run.name) for run in runs)
    comment = "; ".join(filter(None, [*meanings, _squeezed(purpose, _PURPOSE_CHARACTERS)]))
    code = _squeezed(re.sub(_ENCODED_TAIL, "", command), CODE_CHARACTERS)
    return f"{code} # {comment}" if comment else code


def script_input(code: str, language: str, purpose: str) -> str:
    label = f"{language} script. {_squeezed(purpose, _PURPOSE_CHARACTERS)}"
    return f"{label}\n{_squeezed(code, CODE_CHARACTERS)}"
