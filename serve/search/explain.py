"""A command, word by word, in the catalogue's everyday words. Nothing here runs anything."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import apsw

from fieldvault.core.shell.lexer import tokens
from fieldvault.core.shell.programs import (
    INTERPRETER,
    MAX_SCANNED_CHARACTERS,
    Invocation,
    invocations,
)
from fieldvault.schemas.catalogue import Catalogue, Option, folded
from fieldvault.serve.snapshot import Snapshot

_SHELLS = {"bash", "cmd", "powershell", "pwsh", "sh", "ssh", "su", "zsh"}  # may be given a command
_DASHLESS = {"ar", "jar", "tar"}  # as in `tar xzf`
_REMEMBERED = 4096  # glosses, since notes repeat their commands
_DEEPEST = 3  # commands within commands
_REDIRECTIONS = {
    "<": "read input from",
    ">": "write output to",
    ">>": "append output to",
    "2>": "write errors to",
    "2>>": "append errors to",
    "&>": "write output and errors to",
    "&>>": "append output and errors to",
    "2>&1": "send errors where the output goes",
}


class Part(NamedTuple):
    words: str  # as written: a program, an option with its value, an operand or a redirection
    meaning: str  # "" if the catalogue does not know it
    role: Literal["program", "option", "operand", "redirection"]


def catalogue_of(snapshot: Snapshot) -> Catalogue:
    """Return the catalogue with the additions that the snapshot was built with."""
    catalogue = Catalogue()
    catalogue.add(snapshot.db.execute("SELECT value FROM meta WHERE key = 'catalogue'").get or "")
    catalogue.aliases.update(snapshot.db.execute("SELECT alias, tool FROM tool_aliases"))
    return catalogue


def explain(snapshot: Snapshot | None, command: str) -> list[Part]:
    """Return each program of the command, followed by its arguments, and then the redirections."""
    return parts_of(command, snapshot.derived(catalogue_of) if snapshot else Catalogue())


def gloss(parts: Iterable[Part]) -> str:
    """Return what a command does, as one text for the index and the model."""
    meanings = (part.meaning for part in parts if part.meaning and part.role != "redirection")
    return "; ".join(dict.fromkeys(meanings))


def define_gloss(db: apsw.Connection, catalogue: Catalogue) -> None:
    """Give a loader's connection `gloss(command)`, which the kinds' index columns call."""

    @lru_cache(_REMEMBERED)
    def of_command(command: Any) -> str:
        return gloss(parts_of(command, catalogue))

    db.create_scalar_function("gloss", of_command, 1, deterministic=True)


def parts_of(command: str, catalogue: Catalogue, depth: int = 0) -> list[Part]:
    parts = []
    for chain in invocations(command, catalogue.name_of):
        for word, name, arguments in _with_modules(chain, catalogue):
            parts.append(Part(word, catalogue.purposes.get(name, ""), "program"))
            parts += _Arguments(catalogue, name, arguments, depth).parts()
    if "<" in command or ">" in command:
        parts += _redirections(command[:MAX_SCANNED_CHARACTERS], catalogue)
    return parts


def _with_modules(chain: list[Invocation], catalogue: Catalogue) -> list[Invocation]:
    """Give `http.server` back to `python -m`, under which the catalogue lists it."""
    if len(chain) > 1 and INTERPRETER.fullmatch(chain[-2].name):
        *wrappers, runner, (word, name, arguments) = chain
        known = catalogue.options(runner.name)
        if name not in catalogue.purposes and any(
            given in known for given in (word, *arguments[:1]) if given[0] != "-"
        ):
            return [*wrappers, runner._replace(arguments=[*runner.arguments, word, *arguments])]
    return chain


class _Arguments:
    """Reads one program's arguments from left to right."""

    def __init__(self, catalogue: Catalogue, name: str, arguments: list[str], depth: int) -> None:
        self._catalogue, self._name, self._depth = catalogue, name, depth
        self._options = catalogue.options(name)
        self._left = arguments[::-1]
        self._seen: list[str] = []
        self._has_subcommand = False

    def parts(self) -> Iterator[Part]:
        while self._left:
            written = self._left.pop()
            word = _unquoted(written)
            key, joint, value, *_ = *re.split("([=:])", word, maxsplit=1), "", ""
            if self._knows(word):
                yield from self._option(written, word)
            elif joint and self._find(key + joint):
                yield from self._option(written, key + joint, value)
            elif joint and key.startswith(("-", "/")) and self._knows(key):
                yield from self._option(written, key, value)
            elif bundle := self._unbundled(word):
                for flag, joined in bundle:
                    yield from self._option(flag + (joined or ""), flag, joined)
            elif self._name in _SHELLS and self._is_command(word):
                rest = [] if word != written else [self._left.pop() for _ in self._left[:]]
                yield from parts_of(" ".join([word, *rest]), self._catalogue, self._depth + 1)
            elif word.startswith("-"):
                yield Part(written, "", "option")
            else:
                yield Part(written, self._operand(word), "operand")
                self._seen.append(word)

    def _find(self, word: str) -> Option | None:
        for option in self._options.get(word) or self._options.get(folded(word)) or ():
            # In `git grep add`, the word `add` is not the subcommand.
            if not option.after and self._has_subcommand and word.isalpha():
                continue
            if not any(spellings.isdisjoint(self._seen) for spellings in option.after):
                return option
        return None

    def _knows(self, word: str) -> bool:
        """Whether the word is an option, or the start of one such as `-type f`."""
        if self._find(word):
            return True
        self._seen.append(word)
        is_known = bool(self._left and self._literal(word, _unquoted(self._left[-1])))
        self._seen.pop()
        return is_known

    def _literal(self, flag: str, value: str) -> Option | None:
        option = self._find(value)
        return (
            option if option and option.after and {flag, folded(flag)} & option.after[-1] else None
        )

    def _option(self, written: str, word: str, value: str | None = None) -> Iterator[Part]:
        option = self._find(word)
        self._seen += {word, folded(word)}
        self._has_subcommand |= word.isalpha()
        if value is None and self._left:
            following = _unquoted(self._left[-1])
            takes_value = (
                option and option.value and not re.fullmatch(r"--?[A-Za-z][\w-]*", following)
            )
            if takes_value or (self._literal(word, following) and not (option and word.isalpha())):
                written, value = f"{written} {self._left.pop()}", following
        if value and (literal := self._literal(word, value)):
            self._seen.append(value)
            yield Part(written, literal.meaning, "option")
        elif value and self._name in _SHELLS and self._is_command(value):
            yield Part(word, option.meaning if option else "", "option")
            yield from parts_of(value, self._catalogue, self._depth + 1)
        else:
            meanings = (option.meaning if option else "", _well_known(value or "", self._catalogue))
            yield Part(written, ": ".join(filter(None, meanings)), "option")

    def _unbundled(self, word: str) -> list[tuple[str, str | None]]:
        """Split `-xzf` into flags, the last of which may hold its value; or return nothing."""
        is_dashless = self._name in _DASHLESS and not self._seen and word.isalpha()
        if not is_dashless and not re.match(r"-\w.", word):
            return []
        letters = word.lstrip("-")
        flags: list[tuple[str, str | None]] = []
        for place, letter in enumerate(letters, 1):
            option = self._find(f"-{letter}")
            if option and option.value and letters[place:] and not is_dashless:
                # `-static` is not `-s tatic`, though `-p80` is `-p 80`.
                is_word = letters.isalpha() and letters.islower() and len(letters[place:]) > 2
                flags = [] if is_word else [*flags, (f"-{letter}", letters[place:])]
                break
            flags.append((f"-{letter}", None))
        unknown = sum(not self._find(flag) for flag, _ in flags)
        return flags if unknown <= 1 and 2 * unknown <= len(flags) else []

    def _is_command(self, text: str) -> bool:
        name = self._catalogue.name_of(re.split(r"[\s(]", text.strip())[0])
        is_program = name in self._catalogue.purposes and name not in self._catalogue.words
        return is_program and self._depth < _DEEPEST

    def _operand(self, word: str) -> str:
        """A quoted script, such as mimikatz takes, may start with a subcommand."""
        first = self._find(word.split()[0]) if " " in word.strip() else None
        return first.meaning if first else _well_known(word, self._catalogue)


def _unquoted(word: str) -> str:
    return word[1:-1] if len(word) > 2 and word[0] == word[-1] and word[0] in "'\"" else word


def _well_known(word: str, catalogue: Catalogue) -> str:
    pieces = [piece.strip(".") for piece in re.findall(r"[\w.-]+", word.lower())]
    names = [*pieces, *map("/".join, pairwise(pieces))]
    return ", ".join(dict.fromkeys(filter(None, map(catalogue.operands.get, names))))


def _redirections(command: str, catalogue: Catalogue) -> Iterator[Part]:
    found = [*tokens(command.replace(">& ", "&> "))]
    for (kind, operator, *_), target in zip(found, [t.text for t in found[1:]] + [""], strict=True):
        meaning = _REDIRECTIONS.get(operator.removeprefix("1"), "")
        if kind == "redirection" and operator.endswith(("<", ">")):
            known = _well_known(target, catalogue)
            place = known or ("nowhere" if target == "/dev/null" else "this file")
            meaning = f"{meaning} {place}" if meaning else known
            yield Part(f"{operator} {target}", meaning, "operand" if known else "redirection")
        elif kind == "redirection":
            yield Part(operator, meaning, "redirection")
