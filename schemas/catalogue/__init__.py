"""The catalogue: what programs, their options and well-known files are for. It is model-written.

A program is a row `NAME[, ALIAS...] <tab> CATEGORY <tab> PURPOSE`, with a fourth cell `word` if its
name is an everyday word, so that a line which starts with it is not taken for a command. Under it:

    <tab> WORDS <tab> MEANING    `run -p, --publish <port>`: words in order, `, ` between spellings
    <tab> like NAME              it has that program's options too

`<x>` is a value, which `key=<x>` and `/key:<x>` join to their word.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from fieldvault.core.shell.programs import INTERPRETER, invocations, program_name

EVERYDAY = "misc"  # the category of everyday utilities, and of every tool that no table names
_FOLDER = Path(__file__).parent
_SCRIPT_SUFFIX = re.compile(r"\.(?:py|sh|pl|rb|ps1|jar|bat)$")


class Option(NamedTuple):
    after: tuple[frozenset[str], ...]  # the spellings of each word that must come before it
    value: str  # the name of the value that it takes, or ""
    meaning: str


class Catalogue:
    """Our programs, and then the user's. A program's options are parsed when first asked for."""

    def __init__(self) -> None:
        self.categories: dict[str, str] = {}  # by program
        self.purposes: dict[str, str] = {}
        self.aliases: dict[str, str] = {}
        self.words: set[str] = set()  # programs whose name is an everyday word
        self.additions = ""  # the user's rows, which a snapshot keeps for its readers
        self._rows: dict[str, str] = {}
        self._options: dict[str, dict[str, list[Option]]] = {}
        for file in sorted((_FOLDER / "programs").glob("*.tsv")):
            self._read(file.read_text(encoding="utf-8"))

    def add(self, text: str) -> None:
        """Add a user's rows, which win over ours, or raise ValueError with the line at fault."""
        rows: list[str] = []
        for number, line in enumerate(text.split("\n"), 1):
            # Editors turn tabs into spaces, and spreadsheets quote cells and pad short rows.
            row = re.sub(r"^\s+|\s*\t\s*| {2,}", "\t", line.rstrip())
            row = re.sub(r'(?<![^\t])"([^\t]*)"(?![^\t])', r"\1", row)
            if not row or row.lstrip().startswith("#"):
                continue
            is_program = re.fullmatch(r"[^\t]+\t[\w-]+\t[^\t]+(\tword)?", row)
            if not is_program and not (rows and re.fullmatch(r"(\t[^\t]+){2}|\tlike \S+", row)):
                raise ValueError(
                    f"line {number} is neither a name, a category and a purpose, nor an indented"
                    " option and its meaning, with a tab between each"
                )
            rows.append(f"{row}\n")
        self._read("".join(rows))
        self.additions += "".join(rows)

    def _read(self, text: str) -> None:
        for entry in filter(None, re.split(r"\n(?!\t)", text)):
            head, _, rows = entry.partition("\n")
            names, category, purpose, *is_word = head.split("\t")
            name, *aliases = map(str.strip, names.lower().split(","))
            self.categories[name], self.purposes[name] = category, purpose
            self._rows[name] = f"{rows}\n{self._rows.get(name, '')}"
            self.aliases.pop(name, None)
            self.aliases.update(dict.fromkeys(aliases, name))
            (self.words.add if is_word else self.words.discard)(name)

    def name_of(self, word: str) -> str:
        """Return our name for `/opt/GetNPUsers.py` or `nxc`; "" if no program could be so named."""
        name = word.lower()
        if name not in self.categories:
            name = program_name(word)
            stem = _SCRIPT_SUFFIX.sub("", name)
            if name not in self.aliases and (stem in self.categories or stem in self.aliases):
                name = stem
        return self.aliases.get(name, name)

    def tools_of(self, command: str) -> list[str]:
        """Return the command's own tool, then those along its pipes and substitutions."""
        tools, wrappers = [], []
        for chain in invocations(command, self.name_of):
            for index, (_, name, arguments) in enumerate(chain):
                if INTERPRETER.fullmatch(name):  # a module or known script says more than `python`
                    run = chain[index + 1].name if chain[index + 1 :] else ""
                    is_telling = run and ("-m" in arguments or self.is_notable(run))
                    tools.append(run if is_telling else name.partition(".")[0])
                    break
                # People look for what they ran through proxychains, but not through sudo.
                if index + 1 == len(chain):
                    tools.append(name)
                elif self.is_notable(name):
                    wrappers.append(name)
        return list(dict.fromkeys(tools + wrappers))

    def is_notable(self, name: str) -> bool:
        return self.categories.get(name, EVERYDAY) != EVERYDAY

    def options(self, name: str) -> dict[str, list[Option]]:
        """Return a program's options by each spelling of their last word, the most exact first."""
        if name not in self._options:
            found: dict[str, list[Option]] = {}
            listed = self._listed(name, set())
            for spellings, option in sorted(listed, key=lambda each: -len(each[1].after)):
                for spelling in spellings:
                    found.setdefault(spelling, []).append(option)
            self._options[name] = found  # only once it is whole, since threads share a catalogue
        return self._options[name]

    def _listed(self, name: str, seen: set[str]) -> Iterator[tuple[frozenset[str], Option]]:
        """Yield a program's options in order, with those of each program that it is `like`."""
        seen.add(name)
        for row in filter(None, self._rows.get(name, "").split("\n")):
            words, _, meaning = row[1:].partition("\t")
            if meaning:
                yield _option(words, meaning)
            elif (other := words.removeprefix("like ")) not in seen:
                yield from self._listed(other, seen)

    @cached_property
    def operands(self) -> dict[str, str]:
        """Well-known files and names, in lower case, by one or two parts of their path."""
        rows = (_FOLDER / "operands.tsv").read_text(encoding="utf-8").splitlines()
        cells = (row.split("\t") for row in rows)
        return {name: meaning for names, meaning in cells for name in names.split(", ")}


def _option(words: str, meaning: str) -> tuple[frozenset[str], Option]:
    value = re.search(r"<([^<>]*)>", words)
    *after, last = (
        frozenset(form for spelling in word.split(", ") for form in (spelling, folded(spelling)))
        for word in re.split(r"(?<!,) +", re.sub(r" ?<[^<>]*>", "", words))
    )
    return last, Option(tuple(after), value[1] if value else "", meaning)


def folded(word: str) -> str:
    """Return an option as it is matched: case counts in `-R`, but not in `/Add` or `-Recurse`."""
    return word.lower() if len(word) > 3 or word.startswith("/") else word
