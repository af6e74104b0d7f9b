"""Finding secrets and masking them."""

import hashlib
import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate, count
from pathlib import Path
from typing import Any

from fieldvault.guard.detect.findings import (
    Finding,
    masked,
    masked_context,
    merged,
    touches_mask,
    widened,
)
from fieldvault.guard.detect.haystack import Haystack
from fieldvault.schemas.settings import Settings

# Past this, masks take whole lines, and past twice this the whole text. A chain of tokens, each
# laid bare by the mask of its neighbour, would otherwise cost a pass for each.
MAX_PASSES = 6
_SHORT_CHARACTERS = 200  # sooner read again than cut down to what surrounds its masks


class Detector:
    """The built-in rules, with a user's own `rules` and `exceptions`.

    A `strict` one also finds any long random string that stands beside a name.
    """

    def __init__(
        self,
        rules: Sequence[Mapping[str, Any]] = (),
        exceptions: Sequence[str] = (),
        *,
        strict: bool = False,
    ) -> None:
        # Imported here so that `rules_digest` costs an unchanged build next to nothing.
        from fieldvault.guard.detect.readers.patterns import CustomRule, Exceptions
        from fieldvault.guard.detect.ruleset import RuleSet, built_in_rules

        self._rules = RuleSet(built_in_rules())
        self._custom = [CustomRule(rule, number) for number, rule in enumerate(rules, 1)]
        self._strict = strict
        self._exceptions = Exceptions(exceptions)

    def find(self, text: str) -> list[Finding]:
        """The secrets in `text`, in order and not overlapping."""
        return self._scan(text)[0]

    def _scan(self, text: str) -> tuple[list[Finding], bool]:
        """The secrets, and whether their masks could change how distant lines read."""
        custom = [found for rule in self._custom for found in rule.candidates(text)]
        built_in, reaches_far = self._rules.candidates(haystack := Haystack(text))
        if self._strict:
            from fieldvault.guard.detect.strict import random_strings

            built_in += random_strings(haystack)
        findings = merged(
            found
            for found in (*custom, *built_in)
            if text[found.start : found.end].strip("\r\n\t >")  # which a mask would leave in place
            and not touches_mask(text, found.start, found.end)
            and text[found.start : found.end] not in self._exceptions
        )
        return findings, reaches_far or bool(self._custom)

    def redact(self, text: str) -> str:
        """`text` with a mask for each secret, and every line where it was."""
        redacted = text
        for _, after in self.passes(text):
            redacted = after
        return redacted

    def passes(self, text: str) -> Iterator[tuple[list[Finding], str]]:
        """The steps of `redact`: what each masks in the text before it, and the text after it."""
        # A mask can change how its neighbours read. Ending only when nothing is found is what
        # lets the gate demand that of a snapshot.
        for passes in count(1):
            findings, reaches_far = self._scan(text)
            if not findings:
                return
            if passes >= 2 * MAX_PASSES:
                findings = [findings[0]._replace(start=0, end=len(text))]
            elif passes >= MAX_PASSES:
                findings = widened(text, findings)
            before, text = text, masked(text, findings)
            yield findings, text
            rereads_all = reaches_far or len(text) < _SHORT_CHARACTERS
            if not (rereads_all or self.find(masked_context(before, findings))):
                return

    def redact_each(self, texts: Sequence[str]) -> list[str]:
        """`redact` for many short texts."""
        result = list(texts)
        for index in self._suspects(texts):
            result[index] = self.redact(texts[index])
        return result

    def find_each(self, texts: Sequence[str]) -> dict[int, list[Finding]]:
        """`find` for many short texts: the secrets of each that has any, by its index."""
        found = ((index, self.find(texts[index])) for index in self._suspects(texts))
        return {index: findings for index, findings in found if findings}

    def _suspects(self, texts: Sequence[str]) -> Iterable[int]:
        """The indexes of the texts that need a look of their own, from one pass over them all."""
        if self._custom or self._strict:
            return range(len(texts))
        ends = list(accumulate(len(text) + 1 for text in texts))
        hits = self._rules.triggers.hits(Haystack("\n".join(texts)))
        return sorted({bisect_right(ends, start) for start, _, _ in hits})


def detector_for(settings: Settings, *, strict: bool = False) -> Detector:
    """The detector with the rules and exceptions of `settings`, made once in a process."""
    return _detector(_additions(settings), strict)


def rules_digest(settings: Settings) -> str:
    """A digest that changes whenever the same text might be redacted differently."""
    return _rules_digest(_additions(settings))


@cache
def _rules_digest(additions: str) -> str:
    folder = Path(__file__).parent
    digest = hashlib.sha256(additions.encode())
    for file in sorted([*folder.rglob("*.py"), *folder.glob("rules/*.toml")]):
        digest.update(file.read_bytes())
    return digest.hexdigest()


def _additions(settings: Settings) -> str:
    added = [settings.values["redaction.rules"], settings.values["redaction.exceptions"]]
    return json.dumps(added, sort_keys=True, default=str)


@cache
def _detector(additions: str, strict: bool) -> Detector:
    return Detector(*json.loads(additions), strict=strict)
