"""What the picker shows: a line for each command, and a preview of the one in focus."""

import time
from collections.abc import Iterable, Iterator
from itertools import islice

import click

from fieldvault.core.errors import NotFound
from fieldvault.core.terminal import printable
from fieldvault.schemas.formats import place_in
from fieldvault.schemas.kinds.history import NEWEST_FIRST
from fieldvault.serve.history.runs import described, last_run
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.snapshot.references import parse_reference

MAX_LISTED_CHARACTERS = 1000  # of a command; the whole of it reaches the prompt
_BATCH = 2000
_PAUSE_SECONDS = 0.2  # fzf ends a preview at the next key, so typing loads no model
_LINES_BEFORE = 6  # so that the command is in view without scrolling
_MAX_LINES = 300
_DIM, _PLAIN = "\x1b[2m", "\x1b[0m"

# Commands that differ only in an address are one entry. The latest notes come first, and bare
# words such as `id` last. SQLite takes the other columns from the row that has the min().
_NOTES = f"""
SELECT 'command:' || min(c.id), substr(coalesce(template, text), 1, {MAX_LISTED_CHARACTERS}),
    concat_ws(' · ', nullif(substr(purpose, 1, 200), ''), title)
FROM commands c JOIN documents d ON d.row = c.document WHERE d.status != 'deprecated'
GROUP BY coalesce(template, text) ORDER BY NOT instr(text, ' '), d.date DESC, d.path, c.line
"""
_HISTORY = f"""
SELECT 'history:' || id, substr(text, 1, {MAX_LISTED_CHARACTERS}),
    iif(failed, 'history · failed', 'history')
FROM history t ORDER BY {NEWEST_FIRST}
"""


def batches(snapshot: Snapshot) -> Iterator[str]:
    """Yield the list in pieces: recent history, the notes' commands, and older history."""
    history = snapshot.db.execute(_HISTORY)
    yield _lines(islice(history, _BATCH))
    for rows in (snapshot.db.execute(_NOTES), history):
        while batch := _lines(islice(rows, _BATCH)):
            yield batch


def by_meaning(vault: Vault, question: str) -> Iterator[str]:
    """Yield the lines of the commands that best answer a question."""
    from fieldvault.schemas.tools.find import FIND
    from fieldvault.serve.search.hybrid.federation import LOCAL
    from fieldvault.serve.tools.toolsets import call

    asked = {"query": question[:MAX_LISTED_CHARACTERS], "kinds": ["command", "history"]}
    page = call(FIND, vault, asked | {"vaults": [LOCAL], "limit": 30, "max_chars": 20_000})
    for hit in page["results"]:
        if "snippet" in hit:
            remark = " · ".join(filter(None, (hit["purpose"], hit["title"]))) or hit["kind"]
            yield _lines([(hit["reference"].partition("@")[0], hit["snippet"], remark)])


def _lines(rows: Iterable[tuple[str, ...]]) -> str:
    return "".join(
        f"{reference}\t{one_line(command)}  {_DIM}# {one_line(remark)}{_PLAIN}\n"
        for reference, command, remark in rows
    )


def one_line(text: str) -> str:
    if text.isprintable():
        return text
    return printable(text).replace("\n", " ↵ ").replace("\t", " ")


def preview_of_question(vault: Vault, question: str) -> str:
    """Return what to show while no line has the typed letters: the commands nearest in meaning."""
    time.sleep(_PAUSE_SECONDS)
    lines = "".join(line.partition("\t")[2] for line in by_meaning(vault, question))
    return f"{_styled('By meaning (Enter lists them):', 'cyan')}\n{lines}" if lines else ""


def preview(snapshot: Snapshot, reference: str) -> str:
    named = parse_reference(reference)
    lines = (_of_history if named.kind == "history" else _of_note)(snapshot, named.id)
    if not lines:
        raise NotFound("The command is no longer indexed.")
    return "\n".join(lines)


def _of_note(snapshot: Snapshot, command_id: int) -> list[str]:
    found = snapshot.db.execute(
        "SELECT c.document, d.path, c.line, c.text, s.name, s.start, s.end FROM commands c"
        " JOIN documents d ON d.row = c.document JOIN sections s USING (document, section)"
        " WHERE c.id = ?",
        (command_id,),
    ).fetchone()
    if found is None:
        return []
    document, path, line, command, heading, start, end = found
    text = snapshot.text(document)
    section = list(enumerate(text[start:end].decode().split("\n"), text.count(b"\n", 0, start) + 1))
    shown = [(number, words) for number, words in section if number >= line - _LINES_BEFORE]
    own = range(line, line + command.count("\n") + 1)
    return [
        f"{_styled(path + place_in(path, line, None), 'cyan')}  {_styled(heading)}",
        *(
            _styled(words, "green") if number in own else printable(words)
            for number, words in shown[:_MAX_LINES]
        ),
    ]


def _of_history(snapshot: Snapshot, history_id: int) -> list[str]:
    found = snapshot.db.execute(
        "SELECT text, source, occurrences, row FROM history WHERE id = ?", (history_id,)
    ).fetchone()
    if found is None:
        return []
    command, source, runs, row = found
    facts = "run once" if runs == 1 else f"run {runs:,} times"
    if last := described(last_run(snapshot, row).circumstances):
        facts += f", last on {printable(last)}"
    return [
        f"{_styled(source, 'cyan')}  {facts}",
        *(_styled(words, "green") for words in command.split("\n")[:_MAX_LINES]),
    ]


def _styled(text: str, colour: str | None = None) -> str:
    return click.style(printable(text), fg=colour, bold=True)
