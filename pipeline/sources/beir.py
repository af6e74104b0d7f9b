"""A BEIR corpus as a vault of its own, one Markdown file for each document."""

import os
import re
from pathlib import Path

from fieldvault.core.durable import private_folder
from fieldvault.core.errors import BadInput
from fieldvault.pipeline.build import build
from fieldvault.pipeline.parse.formats.markup import fence_for
from fieldvault.pipeline.sources.roots import VARIABLES
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import Store
from fieldvault.serve.search.evaluate.gold import Entry, read_entries
from fieldvault.serve.snapshot.reader import Vault

# These, like VARIABLES, are about the user's own notes.
_UNRELATED_SETTINGS: dict[str, object] = {
    "sources": [],
    "index.ignore": [],
    "gate.gold_set": None,
    "gate.test_command": None,
    "snapshots.keep": 1,
}


def index_corpus(settings: Settings, gold: Path, form: str, folder: Path) -> Vault:
    """Index a corpus under `folder`. If that is used again, only what changed is embedded."""
    notes = private_folder(folder / "notes")
    wanted = {}
    for entry in read_entries(gold / "corpus.jsonl"):
        if not re.fullmatch(r"\w[\w .,@+=()-]{0,99}", entry.id):
            raise BadInput(f"The document id `{entry.id[:100]}` cannot be a file's name.")
        wanted[notes / f"{entry.id}.md"] = _markdown(entry, form).encode(errors="replace")
    for file in set(notes.iterdir()) - wanted.keys():
        file.unlink()
    for file, content in wanted.items():
        if not file.exists() or file.read_bytes() != content:
            file.write_bytes(content)
    own = settings._replace(store=Store(folder / "store"), notes_root=None, database=None)
    own = own.overriding(_UNRELATED_SETTINGS)
    hidden = {name: os.environ.pop(name) for name in VARIABLES if name in os.environ}
    try:
        build(own, folders=[notes], allow_shrink=True)
    finally:
        os.environ.update(hidden)
    return Vault(own)


def _markdown(entry: Entry, form: str) -> str:
    heading = f"# {entry.title}\n\n" if entry.title else ""
    if form == "prose":
        return f"{heading}{entry.text}\n"
    fence = fence_for(entry.text)
    return f"{heading}{fence}bash\n$ {entry.text}\n{fence}\n"
