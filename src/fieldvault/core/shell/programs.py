"""Which programs a command line runs, along its pipes and past `sudo` and other wrappers."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from fieldvault.core.shell.lexer import BEFORE_COMMAND, tokens

MAX_SCANNED_CHARACTERS = 8192  # programs past this point of a command are not looked for

# Programs that run another, and their options that take a value.
WRAPPERS = {
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "proxychains": "-f",
    "xargs": "-I -n -P -L -d -a -s -E -J",
    "parallel": "-j -n -N -S",
    "sshpass": "-p -f -d -P",
    "timeout": "-s -k",
    "flock": "-w",
    "nice": "-n",
    "ionice": "-c -n",
    "watch": "-n",
    "rlwrap": "-f -H -S",
    "stdbuf": "-i -o -e",
    "time": "-f -o",
    **dict.fromkeys(("busybox", "builtin", "command", "exec", "faketime", "nohup", "npx"), ""),
    **dict.fromkeys(("setsid", "taskset", "torsocks", "uvx"), ""),
}
INTERPRETER = re.compile(r"python[\d.]*|py|ruby|perl|php|node|java|mono|(?:ba|z)?sh")
_OPERAND_FIRST = {"timeout", "faketime", "flock", "taskset"}  # as in `timeout 5 nmap`
_RUNNERS = {"uv": "run", "poetry": "run", "pipx": "run", "pipenv": "run", "bundle": "exec"}
_NO_COMMAND = {"for", "foreach", "case", "select", "function", "done", "fi", "esac", "[", "[["}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
_NAME = re.compile(r"(?=[\d_.+-]*[^\W\d_])\w[\w.+-]{0,63}")
_SYNTAX = re.compile(r"""[|;&()<>`'"\\#\n‘“]""")


class Invocation(NamedTuple):
    word: str  # the program, as written
    name: str
    arguments: list[str]  # as written; of a wrapper, only those before the program that it runs


def program_name(word: str) -> str:
    """Return the name in lower case, without folder or `.exe`; "" if no program could have it."""
    name = word.lower().strip("'\"").replace("\\", "/").rpartition("/")[2].removesuffix(".exe")
    return name if _NAME.fullmatch(name) else ""


def invocations(
    command: str, name_of: Callable[[str], str] = program_name
) -> list[list[Invocation]]:
    """Return a chain for each simple command: its wrappers and interpreter, then what they run.

    `sudo python3 -m http.server | tee log` gives `[sudo, python3, http.server]` and `[tee]`.
    """
    commands = _simple_commands(command[:MAX_SCANNED_CHARACTERS])
    return [chain for words in commands if (chain := list(_chain(words, name_of)))]


def _simple_commands(command: str) -> list[list[str]]:
    """Return the words of each simple command, in the order in which they begin."""
    if not _SYNTAX.search(command):
        return [command.split()]
    current: list[str] = []
    commands, previous = [current], ""
    outer: list[list[str]] = []
    in_backticks = False
    source = re.sub(r"[`^]\n", " ", command)  # as PowerShell and cmd continue a line
    for kind, text, start, _ in tokens(source):
        if kind == "word" and text not in ("-exec", "-execdir"):
            if not previous.endswith(("<", ">")):
                current.append(text)
        elif kind == "close" or (text == "`" and in_backticks):
            current, in_backticks = outer.pop() if outer else [], False
        elif kind in ("open", "separator", "word"):
            if kind == "open":
                outer.append(current)
                in_backticks = text == "`"
            current = []
            if text != "(" or not source[start - 1 : start].isalnum():
                commands.append(current)  # the arguments of `f(x)` run nothing
        previous = text if kind == "redirection" else ""
    return commands


def _chain(words: list[str], name_of: Callable[[str], str]) -> Iterator[Invocation]:
    position = 0
    while position < len(words) and (word := words[position]) not in _NO_COMMAND:
        position += 1
        following = words[position] if position < len(words) else ""
        if word in BEFORE_COMMAND or _ASSIGNMENT.match(word):
            continue
        if following == "=":  # PowerShell: `$x = Get-Item` runs something, `$x = 'a'` does not
            position += 1
            if "".join(words[position : position + 1])[:1].isalpha():
                continue
            return
        if not (name := name_of(word)):
            return
        end = len(words)
        if name in WRAPPERS:
            end = _past_options(words, position, WRAPPERS[name]) + (name in _OPERAND_FIRST)
        elif _RUNNERS.get(name) == following:
            end = _past_options(words, position + 1, "--with --python -p")
        elif INTERPRETER.fullmatch(name):
            script = _past_options(words, position, "")
            end = end if {"-c", "-e", "-r"}.intersection(words[position:script]) else script
        yield Invocation(word, name, words[position:end])
        position = end


def _past_options(words: list[str], position: int, valued: str) -> int:
    while position < len(words) and (option := words[position]).startswith("-"):
        # `-u` takes the next word, and so does `-Hu`; `-ubob` and `-I{}` hold their own.
        letters = [option] if option[1:2] == "-" else [f"-{letter}" for letter in option[1:]]
        taking = [letter in valued.split() for letter in letters]
        position += 2 if taking[-1:] == [True] and not any(taking[:-1]) else 1
    return position
