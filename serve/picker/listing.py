"""The picker's list: `reference`, a tab, and the command on one line."""

from collections.abc import Iterator
from itertools import islice

from fieldvault.core.terminal import printable
from fieldvault.serve.snapshot import Snapshot

MAX_LISTED_CHARACTERS = 1000  # of a command; the whole of it reaches the prompt
_BATCH = 2000
_DIM, _PLAIN = "\x1b[2m", "\x1b[0m"

# Commands that differ only in an address are one entry, and the most repeated come first.
# SQLite takes the bare columns from the row that has the min().
_NOTES = f"""
SELECT 'command:' || min(c.id), substr(coalesce(template, text), 1, {MAX_LISTED_CHARACTERS}),
    concat_ws(' · ', nullif(substr(purpose, 1, 200), ''), title)
FROM commands c JOIN documents d ON d.row = c.document WHERE d.status != 'deprecated'
GROUP BY coalesce(template, text) ORDER BY count(*) DESC, 2
"""
_HISTORY = f"""
SELECT 'history:' || id, substr(text, 1, {MAX_LISTED_CHARACTERS}), 'history'
FROM history ORDER BY last_seen DESC, id
"""


def batches(snapshot: Snapshot) -> Iterator[str]:
    for select in (_NOTES, _HISTORY):
        rows = snapshot.db.execute(select)
        while batch := "".join(
            f"{reference}\t{one_line(command)}  {_DIM}# {one_line(remark)}{_PLAIN}\n"
            for reference, command, remark in islice(rows, _BATCH)
        ):
            yield batch


def one_line(text: str) -> str:
    if text.isprintable():
        return text
    return printable(text).replace("\n", " ↵ ").replace("\t", " ")
