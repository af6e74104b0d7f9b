"""Decides what a code block holds. Its label is a hint: people put anything under any label."""

import re

from fieldvault.pipeline.parse.commands import sql
from fieldvault.pipeline.parse.commands.pieces import Piece, line_from, script_piece
from fieldvault.pipeline.parse.commands.promptless import (
    commands_among_prose,
    declared_commands,
    evident_commands,
)
from fieldvault.pipeline.parse.commands.prompts import PromptedLine
from fieldvault.pipeline.parse.commands.recognise import Confidence, confidence
from fieldvault.pipeline.parse.commands.scripts import evident_language, labelled_language
from fieldvault.pipeline.parse.commands.sessions import (
    ZSH_PROMPT,
    believable,
    convinces,
    prompts_in,
    read_session,
)
from fieldvault.pipeline.parse.tables import Tables

_SHELLS = {"bash": "bash", "powershell": "powershell", "batch": "cmd"}
_SESSION_LABELS = {
    *("console", "terminal", "commandline", "command"),
    *("shell-session", "shellsession", "sh-session"),
}
_HASH_STARTS_COMMENT = {"python", "ruby", "perl", "php", "r", "elixir"}
_DATA_LABEL = re.compile(
    r"jsonc?|ya?ml|toml|ini|xml|html|markup|s?css|diff|patch|csv|markdown|md|mermaid|dockerfile"
    r"|make(?:file)?|nginx|conf|log|output|(?:la)?tex|dataview|base"
)
_CODE = re.compile(r"[(){};=]|\b(?:import|require|mov|push|end)\b")


def read_block(text: str, label: str, tables: Tables) -> list[Piece]:
    """Return its commands and scripts, in order. What lies between is output, or a remark."""
    prompted = prompts_in(text, tables)
    sure = [line for line in prompted if not line.prompt.doubtful]
    if label == "log":  # of a terminal, perhaps, whose prompt may have any theme
        sure = believable(text, [line for line in prompted if line.written not in "#>"], tables)
    if _DATA_LABEL.fullmatch(label):
        return list(read_session(text, sure, tables))
    if label in sql.LABELS and not sure:
        prompted = sql.client_prompts(text)
        return list(read_session(text, prompted, tables) if prompted else sql.bare_queries(text))
    if label == "http" and not sure and text.strip():
        start = len(text) - len(text.lstrip("\n"))
        return [Piece(start, len(text), text.strip(), label, program=label)]

    labelled = labelled_language(label)
    if prompted and _is_only_for_colour(labelled, text, prompted[0], tables):
        labelled = None
    if language := _script_language(text[: sure[0].start] if sure else text, labelled, tables):
        # Prompts in a docstring or in a string of the script are part of it.
        sure = [line for line in sure if line.prompt.shell != "python" and text[line.start] != " "]
        script = script_piece(text, 0, sure[0].start if sure else len(text), language)
        return [script, *read_session(text, sure, tables)]

    shell = "bash" if label in _SESSION_LABELS else _SHELLS.get(labelled or "")
    if len(sure) < len(prompted):
        prompted = believable(text, prompted, tables)
    if not sure and all(line.written in ("#", ">") for line in prompted):
        # Beside bare commands, `# nmap -p- x` is a comment; otherwise it is root's prompt.
        bare = _bare_commands(text, shell, tables)
        verdicts = (confidence(piece.text, tables) for piece in bare)
        if not prompted or (shell and max(verdicts, default=0) >= Confidence.LIKELY):
            return bare
    before = text[: prompted[0].start]
    bare = _bare_commands(before, shell, tables) if before else []
    return [*bare, *read_session(text, prompted, tables, mixed=not shell)]


def read_prose(text: str, tables: Tables) -> list[Piece]:
    """Return the commands that were pasted with no fence around them."""
    prompted = [line for line in prompts_in(text, tables) if _prompts_in_prose(text, line, tables)]
    bare = commands_among_prose(text[: prompted[0].start] if prompted else text, tables)
    session = read_session(text, prompted, tables) if prompted else ()
    return [*bare, *(piece for piece in session if not piece.is_script)]


def _prompts_in_prose(text: str, line: PromptedLine, tables: Tables) -> bool:
    if line.written in ("$", "❯") or ZSH_PROMPT.fullmatch(line.written):
        return convinces(text, line, tables)
    return not line.prompt.doubtful and line.prompt.shell != "python"


def _is_only_for_colour(
    labelled: str | None, text: str, first: PromptedLine, tables: Tables
) -> bool:
    """Whether a session is labelled `js` or `java` only for how that colours its output."""
    if not labelled or labelled in _SHELLS or first.start or not first.prompt.doubtful:
        return False
    is_comment = first.written == "#" and labelled in _HASH_STARTS_COMMENT
    return not is_comment and convinces(text, first, tables)


def _bare_commands(text: str, shell: str | None, tables: Tables) -> list[Piece]:
    return declared_commands(text, shell, tables) if shell else evident_commands(text, tables)


def _script_language(code: str, labelled: str | None, tables: Tables) -> str | None:
    evident = evident_language(code)
    if not labelled or labelled in _SHELLS:
        return evident
    code = code.strip()
    is_command = confidence(line_from(code, 0), tables) == Confidence.CERTAIN and code[:3] != "for"
    return labelled if evident or ("\n" in code and _CODE.search(code) and not is_command) else None
