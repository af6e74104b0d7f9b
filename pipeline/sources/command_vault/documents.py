"""Which of the old database's writeups no source will supply, and what is kept of each."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from hashlib import sha256
from itertools import takewhile
from pathlib import Path, PurePath

from fieldvault.core.text import decode
from fieldvault.guard.detect import detector_for
from fieldvault.pipeline.sources.command_vault.database import OldDatabase, Row
from fieldvault.pipeline.sources.command_vault.markdown import markdown_of
from fieldvault.pipeline.sources.kept_documents import KeptDocument
from fieldvault.pipeline.sources.roots import reading_of
from fieldvault.schemas.records import WRITEUP_TYPES
from fieldvault.schemas.settings import Settings, absolute
from fieldvault.schemas.store import Source

_MAX_FILE_BYTES = 20_000_000  # of a larger file, the database's rows are kept instead


def documents_to_keep(
    old: OldDatabase, settings: Settings, hashes_on_disk: Collection[str], roots: list[Path]
) -> Iterator[KeptDocument]:
    """Yield each writeup that the scan did not find: from its file, or else from its rows."""
    redact = detector_for(settings).redact
    writeups = list(old.rows("writeups"))
    folders = zip(*(PurePath(row["filepath"]).parent.parts for row in writeups), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, folders)))
    # Command Vault lists a moved file twice, so the rows that have a file come first.
    known = set(hashes_on_disk)
    gone = []
    for row in writeups:
        file = Path(row["filepath"])
        row["path"] = "/".join(file.parts[shared:])
        data = _content(file)
        if data is None:
            gone.append(row)
            continue
        digest = sha256(data).hexdigest()
        # Under a root, the scan either has it or was told to leave it out.
        if digest not in known and not any(map(absolute(file).is_relative_to, roots)):
            reading = reading_of(Source(str(file.parent)))
            yield _kept(old, row, digest, redact(decode(data)))._replace(reading=reading)
        known |= {digest, row.get("content_hash") or digest}
    gone = [row for row in gone if row.get("content_hash") not in known]
    yield from _from_rows(old, gone, roots, redact)


def _from_rows(
    old: OldDatabase, gone: list[Row], roots: list[Path], redact: Callable[[str], str]
) -> Iterator[KeptDocument]:
    known = set()
    parts = _parts(old, {row["id"] for row in gone})
    tag_names = {tag["id"]: tag["name"] for tag in old.rows("tags")}
    # Version 0 has no hashes: a moved file is one of the same name that holds all that is left.
    namesakes = defaultdict(list)
    if not all(row.get("content_hash") for row in gone):
        for file in (file for root in roots for file in root.rglob("*.md")):
            namesakes[file.name].append(file)
    for row in gone:
        chunks, commands, scripts, tags = (table[row["id"]] for table in parts)
        pieces = [chunk["content"] for chunk in chunks]
        pieces += [command["raw_command"] for command in commands]
        pieces += [script["code"] for script in scripts]
        if any(_holds_all(file, pieces) for file in namesakes.get(row["filename"], ())):
            continue
        text = redact(markdown_of(chunks, commands, scripts))
        digest = row.get("content_hash") or sha256(f"{row['filename']} {text}".encode()).hexdigest()
        if digest not in known:
            known.add(digest)
            names = [tag_names[tag["tag_id"]] for tag in tags if tag["tag_id"] in tag_names]
            type_ = row["writeup_type"]
            stated = {
                "title": redact(row.get("title") or PurePath(row["filename"]).stem),
                "writeup_type": type_ if type_ in WRITEUP_TYPES else "box",
                "challenge_type": row.get("challenge_type"),
                "difficulty": row.get("difficulty"),
                "tags": sorted(map(redact, names)),
            }
            yield _kept(old, row, digest, text)._replace(overrides=stated)


def _kept(old: OldDatabase, row: Row, digest: str, text: str) -> KeptDocument:
    return KeptDocument(str(old.path), row["path"], digest, text, original=row["filepath"])


def _holds_all(file: Path, pieces: list[str]) -> bool:
    text = decode(_content(file) or b"")
    return bool(pieces) and all(piece in text for piece in pieces)


def _content(file: Path) -> bytes | None:
    with suppress(OSError):
        if file.is_file() and file.stat().st_size <= _MAX_FILE_BYTES:
            return file.read_bytes()
    return None


def _parts(old: OldDatabase, writeups: set[int]) -> list[dict[int, list[Row]]]:
    """Return the chunks, commands, scripts and tags of those writeups."""
    parts = []
    for table in ("writeup_chunks", "commands", "scripts", "writeup_tags"):
        by_writeup: dict[int, list[Row]] = defaultdict(list)
        for row in old.rows(table) if writeups else ():
            if row["writeup_id"] in writeups:
                by_writeup[row["writeup_id"]].append(row)
        parts.append(by_writeup)
    return parts
