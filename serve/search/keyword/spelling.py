"""The word that a typo was meant to be. Only a word that matches nothing pays for this."""

import re
from collections.abc import Iterator
from string import ascii_lowercase

from fieldvault.schemas.kinds import Kind
from fieldvault.serve.search.keyword.terms import count_rows, phrase
from fieldvault.serve.search.rows import searched_text
from fieldvault.serve.snapshot import Snapshot

_LENGTHS = range(3, 25)
_ENOUGH_ROWS = 200  # to tell a common word from a rare one
_ROWS_READ = 20
_VARIANTS_READ = 12


def correction(snapshot: Snapshot, kind: Kind, word: str) -> str | None:
    """Return the commonest indexed word one slip away, by asking the index for each variant."""
    word = word.lower()
    if len(word) not in _LENGTHS or not (word.isascii() and word.isalpha()):
        return None
    for variants in _slips(word):
        rows = {v: count_rows(snapshot, kind.fts, phrase(v), _ENOUGH_ROWS) for v in variants}
        if found := sorted(filter(rows.get, rows), key=lambda variant: -rows[variant]):
            return next((v for v in found[:_VARIANTS_READ] if _is_written(snapshot, kind, v)), None)
    return None


def _slips(word: str) -> Iterator[list[str]]:
    """Yield the likeliest slips, two letters swapped; then one added, dropped or changed."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    yield [head + tail[1] + tail[0] + tail[2:] for head, tail in cuts if tail[1:]]
    yield [
        *(head + tail[1:] for head, tail in cuts if tail and len(word) > _LENGTHS.start),
        *(head + letter + tail for head, tail in cuts for letter in ascii_lowercase),
        *(head + letter + tail[1:] for head, tail in cuts if tail for letter in ascii_lowercase),
    ]


def _is_written(snapshot: Snapshot, kind: Kind, word: str) -> bool:
    """Whether a row holds the very word: `kerberoating` only shares the stem of `kerberos`."""
    rows = snapshot.db.execute(
        f"SELECT t.row FROM {kind.fts}(?) CROSS JOIN {kind.table} t"
        f" ON t.row = {kind.fts}.rowid ORDER BY t.id LIMIT {_ROWS_READ}",
        (phrase(word),),
    )
    whole = re.compile(rf"(?<![a-z]){word}(?![a-z])")
    return any(whole.search(searched_text(snapshot, kind, row).lower()) for (row,) in rows)
