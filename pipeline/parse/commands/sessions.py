"""A pasted terminal session: what follows a prompt is a command, and the rest is its output."""

import re
from collections import Counter
from collections.abc import Iterator

from fieldvault.pipeline.parse.commands.pieces import (
    SECONDARY_PROMPT,
    Piece,
    line_from,
    script_piece,
    whole_command,
)
from fieldvault.pipeline.parse.commands.promptless import commands_among_output
from fieldvault.pipeline.parse.commands.prompts import PromptedLine, find_prompts
from fieldvault.pipeline.parse.commands.recognise import (
    Confidence,
    confidence,
    is_known,
    is_powershell,
)
from fieldvault.pipeline.parse.commands.scripts import evident_language
from fieldvault.pipeline.parse.tables import Tables

_PRINTS_FILE = re.compile(r"(?:sudo )?(?:cat|tac|type|more|less|head|tail|bat|(?i:get-content)) ")
_PRINTS_COMMANDS = re.compile(r"\b(?:history|man|help|strings)\b|peas|\s-h\b")
_RIGHT_PROMPT = re.compile(r"(?<! ) {3,}+(?:\d++ [⨯⚙✘↵] *+){1,3}$|(?<! ) ++─╯$")
_LIKE_COMMENT = re.compile(r"(?!\S*:[~/]\S* #|(?:[\w.-]+ )?[~/] #)[^@]* #")
_NOT_TYPED = re.compile(r"(?:\^[A-Z\[][^\s^]*+\s*+)++$|\W++$|#")
ZSH_PROMPT = re.compile(r"[a-z][\w.-]++%")  # its default, the host's name


def prompts_in(text: str, tables: Tables) -> list[PromptedLine]:
    """Return the prompted lines, having settled what only the words after a sign can tell."""
    prompted = [_with_folder(text, line, tables) for line in find_prompts(text)]
    # `/app # ls` is a prompt, but `cd /tmp # go there` and `- ~/a:/a # data` have comments.
    suspects = [line for line in prompted if _LIKE_COMMENT.fullmatch(line.written)]
    counts = Counter(line.written for line in suspects if not line.prompt.program)
    for line in suspects:
        first = line.written.partition(" ")[0]
        is_place = first[0] in "/~" or not (first == "-" or is_known(first, tables))
        if is_place and (counts[line.written] > 1 or convinces(text, line, tables)):
            del counts[line.written]
    return [line for line in prompted if line.written not in counts]


def _with_folder(text: str, line: PromptedLine, tables: Tables) -> PromptedLine:
    """Take in the folder of `➜ lantern nmap`, where copying has lost the second space."""
    if line.written != "➜":
        return line
    folder, _, typed = line_from(text, line.end).partition(" ")
    longer = line._replace(end=line.end + len(folder) + 1, written=f"➜ {folder}")
    is_folder = typed and not is_known(folder, tables) and not folder.startswith((".", "/"))
    is_option = typed.startswith(("-", "/"))
    return longer if is_folder and not is_option and confidence(typed, tables) else line


def read_session(
    text: str, prompted: list[PromptedLine], tables: Tables, mixed: bool = False
) -> Iterator[Piece]:
    """Yield what was typed, and any script printed. If `mixed`, some commands have no prompt."""
    limits = _limits(text, prompted)
    index = read_to = 0
    while index < len(prompted):
        line, prompt = prompted[index], prompted[index].prompt
        # Inside something that never closed, reading ahead again would be quadratic.
        limit = limits[index] if line.start >= read_to else 0
        command, end, reach = whole_command(text, line.end, limit, prompt.shell)
        read_to = max(read_to, reach)
        if command := _as_typed(command, line.written):
            yield Piece(line.start, end, command, prompt.shell, False, prompt.program, True)

        prints_file = _PRINTS_FILE.match(command)
        index += 1
        while index < len(prompted) and (
            prompted[index].start <= end
            or (prints_file and _is_comment_in_file(prompted[index], line))
        ):
            index += 1
        stop = prompted[index].start if index < len(prompted) else len(text)
        if stop <= end + 1:  # no output
            continue
        if prints_file:
            yield from _printed_script(text, end + 1, stop, command)
        elif mixed and not _PRINTS_COMMANDS.search(command):
            yield from commands_among_output(text, end, stop, tables)


def believable(text: str, prompted: list[PromptedLine], tables: Tables) -> list[PromptedLine]:
    """Return the sure prompts, and the doubtful ones that have a command after them."""
    convincing = {
        line for line in prompted if line.prompt.doubtful and convinces(text, line, tables)
    }
    # Once `% ` has proved to be this block's prompt, it is one before an unknown tool too.
    seen = {line.written for line in convincing}
    proven = seen - {"#", ">", "$"}
    return [
        line
        for line in prompted
        if not line.prompt.doubtful
        or line.written in proven
        or line in convincing
        or (line.written in seen and _runs_something(line_from(text, line.end), tables))
    ]


def convinces(text: str, line: PromptedLine, tables: Tables) -> bool:
    typed = line_from(text, line.end)
    program, *arguments = typed.split() or [""]
    if not (is_known(program, tables) or program.startswith((".", "/")) or is_powershell(typed)):
        least = Confidence.POSSIBLE if ZSH_PROMPT.fullmatch(line.written) else Confidence.CERTAIN
        return line.written[-1] in "$%" and confidence(typed, tables) >= least
    if (verdict := confidence(typed, tables)) < Confidence.LIKELY:
        return False
    if verdict == Confidence.CERTAIN or line.written != "#":
        return True
    # `# make backups` is a remark on the command beneath it.
    heads_command = text.startswith("$ ", line.end + len(typed) + 1)
    return len(arguments) <= 2 and not heads_command


def _runs_something(typed: str, tables: Tables) -> bool:
    least = Confidence.POSSIBLE if typed.startswith(("./", ".\\")) else Confidence.CERTAIN
    return confidence(typed, tables) >= least


def _limits(text: str, prompted: list[PromptedLine]) -> list[int]:
    """Return the next sure prompt after each line: `# ` and `> ` also occur within a command."""
    limits = [len(text)]
    for line in reversed(prompted[1:]):
        within = line.prompt.doubtful or SECONDARY_PROMPT.match(text, line.start)
        limits.append(limits[-1] if within else line.start)
    return limits[::-1]


def _is_comment_in_file(line: PromptedLine, printed_at: PromptedLine) -> bool:
    return line.prompt.doubtful and line.written != printed_at.written


def _as_typed(command: str, prompt: str) -> str:
    """Drop what the terminal added: a right-hand prompt, or the prompt or command once more."""
    if not command.isascii():
        command = _RIGHT_PROMPT.sub("", command)
    if len(prompt) > 1 and command.startswith(prompt):
        command = command[command.rindex(prompt) + len(prompt) :]
    elif "@" in command.partition(" ")[0] and (inner := find_prompts(line_from(command, 0) + " ")):
        command = command[inner[0].end :]
    command = command.strip()
    typed, padding, echo = command.partition(" " * 6)
    if padding and echo.lstrip() == typed:
        command = typed
    return "" if _NOT_TYPED.match(command) else command


def _printed_script(text: str, start: int, stop: int, command: str) -> Iterator[Piece]:
    if text.startswith(f"{command}\n", start):  # a raw shell echoes what was typed
        start += len(command) + 1
    output = text[start:stop].partition("\n┌─")[0]  # the top half of a two-line prompt
    if language := evident_language(output):
        yield script_piece(text, start, start + len(output), language)
