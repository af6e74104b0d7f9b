"""Replacing the secrets and placeholders in a command with look-ups.

Each secret is swapped for a plain word and the command is parsed. Where that word lands says how
the look-up must be quoted, and which characters would have been more than text there.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from tree_sitter import Node

from fieldvault.core.edits import Edit, edited
from fieldvault.core.errors import BadInput
from fieldvault.guard.redact.placeholders import PLACEHOLDER, placeholder
from fieldvault.guard.shell import syntax

MAX_COMMAND_CHARACTERS = 200_000
MAX_SECRETS = 500
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh"})
_SCRIPT_FLAG = re.compile(r"-[a-z]*c[a-z]*")
_MOST_PARSES = 20
_MARKER = "zqFieldvault{}qz"
VARIABLE = "vault_{}"  # holds an alias's value while the command runs
_OUR_RUN = re.compile(r"(?:vaultmcp|(?:field)?vault secret) run\b")


def script_index(words: Sequence[str]) -> int | None:
    """Where `bash -c SCRIPT` has its script, even behind `sudo`, `env` or `timeout`."""
    after = next((i for i, w in enumerate(words) if syntax.program_name(w) in _SHELLS), len(words))
    flags = [i for i in range(after, len(words)) if _SCRIPT_FLAG.fullmatch(words[i])]
    rest = range(flags[0], len(words)) if flags else ()
    return next((index for index in rest if not words[index].startswith("-")), None)


class _Site(NamedTuple):
    start: int
    end: int
    alias: str
    literal: bool  # the value itself is written here, and stays if it cannot be moved


class _Spot(NamedTuple):
    """A site's marker in the parsed source."""

    site: _Site
    start: int
    end: int
    node: Node
    quoting: syntax.Quoting | None

    @property
    def keeps_placeholder(self) -> bool:
        """Whether it needs no look-up, being in a comment, a dead branch or a call of `run`."""
        is_for_run = _OUR_RUN.match(" ".join(syntax.command_words(self.node)[0]))
        is_text = (is_for_run or syntax.never_runs(self.node)) and not self.site.literal
        return self.quoting is syntax.COMMENT or bool(is_text)


class Rewriter:
    """Rewrites the command `text`. `secrets` are the edits that would hide the values in it.

    Raises BadInput if a placeholder stands where no look-up can take its place.
    """

    def __init__(self, text: str, secrets: Sequence[Edit], values: Mapping[str, str]) -> None:
        self._text, self._secrets, self._values = text, secrets, values
        self._source, self._spots = "", list[_Spot]()
        sites = sorted(self._sites())
        if sites and (len(text) > MAX_COMMAND_CHARACTERS or len(sites) > MAX_SECRETS):
            raise BadInput(
                f"a command with secrets may have {MAX_COMMAND_CHARACTERS:,} characters "
                f"and {MAX_SECRETS} secrets."
            )
        self._locate(sites)
        for spot in self._spots:
            self._check(spot)
        moved = {spot.site.start for spot in self._spots}
        self.immovable = [secret for secret in secrets if secret.start not in moved]
        self.aliases = sorted({s.site.alias for s in self._spots if not s.keeps_placeholder})

    def with_placeholders(self) -> str:
        """Return the command for `run`, which makes the look-ups itself."""
        return edited(self._text, [s for s in self._secrets if s not in self.immovable])

    def with_look_ups(self, look_up: Callable[[str], str]) -> str:
        """Return the command after `$(look_up(ALIAS))` for each secret. If one fails, none runs."""
        assignments = []
        for alias in self.aliases:
            value = self._values[alias]
            lost_newlines = value[len(value.rstrip("\n")) :]  # a substitution drops them
            ending = f"'{lost_newlines}'" if lost_newlines else ""
            assignments.append(f"{VARIABLE.format(alias)}=$({look_up(alias)}){ending}")
        # An allow rule for the program can still match after `&&`, but not after `exit`.
        joint = " && " if assignments and self.is_one_program else " || exit; "
        return joint.join([*assignments, self.with_variables()])

    def with_variables(self) -> str:
        """Return the command with each secret's `VARIABLE` in its place, and quoted for it."""
        edits = [self._expansion(spot) for spot in self._spots]
        quoted = {s.node.id: s.node for s in self._spots if s.quoting is syntax.QUOTED_HEREDOC}
        for body in quoted.values():
            edits += self._unquoting(body)
        return syntax.as_text(edited(self._source, sorted(edits)))

    @property
    def is_one_program(self) -> bool:
        """Whether the command is one program and its arguments, with no pipe or redirection."""
        return [child.type for child in self._root.children] == ["command"]

    @property
    def is_plain(self) -> bool:
        """Whether it is only programs with literal arguments, in pipelines and lists."""
        return syntax.is_plain(self._root)

    def programs(self) -> list[str]:
        """Return the text of each simple command in it, however deeply nested."""
        return [" ".join(map(syntax.text_of, words)) for words in syntax.commands(self._root)]

    def prefixes(self) -> list[str]:
        """Return each simple command's words, up to the first that is a secret or not literal."""

        def is_literal(word: Node) -> bool:
            start, end = word.byte_range
            return syntax.is_plain(word) and not any(start <= s.start < end for s in self._spots)

        prefixes = (takewhile(is_literal, words) for words in syntax.commands(self._root))
        return list(filter(None, dict.fromkeys(" ".join(map(syntax.text_of, p)) for p in prefixes)))

    def _sites(self) -> Iterator[_Site]:
        for found in PLACEHOLDER.finditer(self._text):
            covered = (s.start < found.end() and found.start() < s.end for s in self._secrets)
            if found[1] in self._values and not any(covered):
                yield _Site(*found.span(), found[1], literal=False)
        for secret in self._secrets:
            if stored := PLACEHOLDER.fullmatch(secret.text):
                yield _Site(secret.start, secret.end, stored[1], literal=True)

    def _locate(self, sites: list[_Site]) -> None:
        for _ in range(_MOST_PARSES):
            self._parse(sites)
            stuck = [spot.site for spot in self._spots if self._is_stuck(spot)]
            if not stuck:
                return
            sites.remove(stuck[0])  # only the first is sure: if it holds a quote, the rest shift
        self._parse([site for site in sites if not site.literal])

    def _parse(self, sites: list[_Site]) -> None:
        source, spans, done = "", [], 0
        for number, site in enumerate(sites):
            source += syntax.as_source(self._text[done : site.start])
            marker = _MARKER.format(number)
            spans.append((len(source), len(source) + len(marker)))
            source, done = source + marker, site.end
        self._source, self._spots = source + syntax.as_source(self._text[done:]), []
        if not sites:
            return
        root = syntax.parse(self._source)
        self._root, self._parses = root, not root.has_error
        for site, (start, end) in zip(sites, spans, strict=True):
            node = root.descendant_for_byte_range(start, end) or root
            quoting = syntax.quoting_at(self._source, node, start) if self._parses else None
            self._spots.append(_Spot(site, start, end, node, quoting))

    def _is_stuck(self, spot: _Spot) -> bool:
        if not spot.site.literal:
            return False
        written = self._text[spot.site.start : spot.site.end]
        if spot.quoting is None or not spot.quoting.inert.fullmatch(written):
            return True
        in_heredoc = spot.quoting in (syntax.HEREDOC, syntax.QUOTED_HEREDOC)
        return in_heredoc and syntax.last_line(spot.node) in written.split("\n")

    def _check(self, spot: _Spot) -> None:
        if spot.site.literal or spot.keeps_placeholder:
            return
        name = placeholder(spot.site.alias)
        if spot.quoting is None:
            where = "where it stands" if self._parses else "in a command that cannot be parsed"
            raise BadInput(
                f"{name} cannot be resolved safely {where}.",
                hint=f"Begin with `NAME={name};` and use that variable, or simplify the command.",
            )
        words, position = syntax.command_words(spot.node)
        is_script = words[:1] == ["eval"] or script_index(words) == position
        if is_script and not syntax.BARE.inert.fullmatch(self._values[spot.site.alias]):
            raise BadInput(
                f"`{words[0]}` would run the value of {name} as code.",
                hint="Use `vaultmcp run -- bash -c SCRIPT`, which keeps it text.",
            )

    def _expansion(self, spot: _Spot) -> Edit:
        site, start, end, node, quoting = spot
        if spot.keeps_placeholder or quoting is None:
            return Edit(start, end, placeholder(site.alias))
        name = VARIABLE.format(site.alias)
        # Claude Code's allow rules read `$NAME`, and not `${NAME}`.
        ends_name = quoting.template != "%s" or self._source[end : end + 1] in '" '
        text = quoting.template % (f"${name}" if ends_name else f"${{{name}}}")
        if quoting is syntax.SINGLE:  # leave no empty quotes for the user to read past
            if start == node.start_byte + 1:
                start, text = start - 1, text[1:]
            if end == node.end_byte - 1:
                end, text = end + 1, text[:-1]
        return Edit(start, end, text)

    def _unquoting(self, body: Node) -> Iterator[Edit]:
        """Let a quoted here-document expand, by escaping all in it that would."""
        yield Edit(*syntax.delimiter(body).byte_range, syntax.last_line(body))
        for active in re.compile(r"[$`\\]").finditer(self._source, *body.byte_range):
            yield Edit(active.start(), active.start(), "\\")
