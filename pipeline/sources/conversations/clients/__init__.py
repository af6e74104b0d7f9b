"""The clients whose transcripts can be read. Each has a module, and a line in CLIENTS.

A module has two pure functions of one row of JSON: `recognises` says whether only this client
would write it, and `events` yields what it says or raises Unknown. Since neither remembers an
earlier row, reading can resume at any line.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from fieldvault.pipeline.sources.conversations.clients import claude, codex, gemini
from fieldvault.pipeline.sources.conversations.clients.events import Event, Row


class Client(NamedTuple):
    name: str  # as the runner of its commands
    recognises: Callable[[Row], bool]
    events: Callable[[Row], Iterator[Event]]
    folder_file: str = ""  # names the project, from a folder above the transcript


CLIENTS = {
    client.name: client
    for client in (
        Client("claude-code", claude.recognises, claude.events),
        Client("codex", codex.recognises, codex.events),
        Client("gemini-cli", gemini.recognises, gemini.events, ".project_root"),
    )
}
