"""Searching and reading notes from a terminal."""

from collections.abc import Callable
from textwrap import indent
from typing import Any

import click

from fieldvault.cli.base import Callback, Command, Session, command
from fieldvault.cli.console import report
from fieldvault.cli.options import options_of
from fieldvault.core.terminal import notify
from fieldvault.schemas.fields import check_all
from fieldvault.schemas.tools import notes as tools
from fieldvault.schemas.tools.tool import Tool
from fieldvault.serve.notes.answer import Answer, Item
from fieldvault.serve.notes.records import note_record
from fieldvault.serve.tools.toolsets import call


class _SearchCommand(Command):
    """`--tag a b` means two tags, which click has no way to say."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        valued = {o.opts[0] for o in self.params if isinstance(o, click.Option) and not o.is_flag}
        spread: list[str] = []
        has_query = False
        for index, word in enumerate(args):
            if word == "--":
                spread += args[index:]
                break
            is_free = not word.startswith("--") and not (spread and spread[-1] in valued)
            # The last word is the query, if none came before the tags.
            if is_free and spread[-2:-1] == ["--tag"] and (has_query or index + 1 < len(args)):
                spread += ["--tag", word]
            else:
                spread.append(word)
                has_query |= is_free
        return super().parse_args(ctx, spread)


def _command(name: str, tool: Tool) -> Callable[[Callback], click.Command]:
    """Declare a tool's command. The first argument is positional; only neighbours have a budget."""
    first = tool.arguments[0].name
    options = options_of(tool, first if "neighbors" in tool.result_keys else f"{first} maxChars")
    declare = command(name, cls=_SearchCommand, free_text=True)
    return lambda callback: declare(click.argument(first)(options(callback)))


def _answer(session: Session, tool: Tool, given: dict[str, Any]) -> Answer:
    answer = Answer(session.vault, tool, check_all(tool.arguments, given))
    if answer.found.notice:
        notify(answer.found.notice)
    return answer


@_command("search", tools.SEARCH)
def search_command(session: Session, /, **given: Any) -> None:
    """Find notes by keyword."""
    answer = _answer(session, tools.SEARCH, given)
    records: list[Item] = [
        note_record(answer.snapshot, hit.note) | {"relevance": hit.score}
        for hit in answer.found.hits
    ]
    lines = (_note_lines(record, record["relevance"], record["summary"]) for record in records)
    report(session, records, lines, "No note matches.")


@_command("semantic-search", tools.SEMANTIC_SEARCH)
def semantic_search_command(session: Session, /, **given: Any) -> None:
    """Find notes by meaning."""
    items = list(_answer(session, tools.SEMANTIC_SEARCH, given).items())
    lines = (_note_lines(item, item["similarity"], item["bestChunkHeading"]) for item in items)
    report(session, items, lines, "No note matches.")


@_command("search-chunks", tools.SEARCH_CHUNKS)
def search_chunks_command(session: Session, /, **given: Any) -> None:
    """Find the passages that answer a question."""
    chunks = list(_answer(session, tools.SEARCH_CHUNKS, given).items())
    report(session, chunks, map(_chunk_lines, chunks), "No passage matches.")


@_command("search-with-context", tools.SEARCH_CHUNKS_WITH_CONTEXT)
def search_with_context_command(session: Session, /, **given: Any) -> None:
    """Find passages, and the notes linked to and from them."""
    answer = _answer(session, tools.SEARCH_CHUNKS_WITH_CONTEXT, given)
    chunks = list(answer.items())
    around, truncated = answer.neighbours(len(chunks), given["maxChars"])
    reply = {"chunks": chunks, "neighbors": around, "truncated": truncated}
    report(session, reply, [*map(_chunk_lines, chunks), *_around(reply)], "No passage matches.")


@_command("read-with-context", tools.READ_WITH_CONTEXT)
def read_with_context_command(session: Session, /, **given: Any) -> None:
    """Show a note, and the notes linked to and from it."""
    reply = call(tools.READ_WITH_CONTEXT, session.vault, given)
    report(session, reply, [reply["note"]["content"].rstrip("\n") + "\n", *_around(reply)])


def _status(item: Item) -> str:
    return "" if item["status"] == "current" else f" [{item['status']}]"


def _note_lines(item: Item, score: float, detail: str | None) -> str:
    head = f"{score:6.2f}  {item['title']} ({item['id']}){_status(item)}"
    return f"{head}\n{indent(detail, ' ' * 8)}" if detail else head


def _chunk_lines(chunk: Item) -> str:
    place = f"{chunk['noteId']}:{chunk['line']}{_status(chunk)}"
    head = f"{chunk['similarity']:6.2f}  {place}  {' > '.join(chunk['headingPath'])}"
    return f"{head}\n{indent(chunk['text'], ' ' * 8)}\n"


def _around(reply: Item) -> list[str]:
    arrows = {"forward": " ->", "backlink": "<- ", "bidirectional": "<->"}
    lines = []
    for item in reply["neighbors"]:
        far = ", two links away" if item["distance"] > 1 else ""
        lines.append(
            f"   {arrows[item['relation']]}  {item['title']} ({item['id']}){_status(item)}{far}"
        )
        lines.append(indent(item["snippet"]["text"] + "\n", " " * 8) if item["snippet"] else "")
    return [*lines, "There is more: raise --max-chars."] if reply["truncated"] else lines
