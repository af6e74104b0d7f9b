"""Putting real values back in a file that the assistant read redacted and then wrote.

A value returns only to a file that held it. Anywhere else a placeholder is meant as text, as in a
list of aliases for the assistant, and expanding it would publish the secret.
"""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

from fieldvault.core.durable import rewriting
from fieldvault.core.errors import VaultError
from fieldvault.core.text import decode
from fieldvault.guard.detect import MASK_PATTERN
from fieldvault.guard.hooks.protocol import Event
from fieldvault.guard.redact.conceal import Concealer
from fieldvault.guard.redact.json_strings import JsonStrings, dumps
from fieldvault.guard.redact.placeholders import PLACEHOLDER, listed, resolved
from fieldvault.guard.store.folder import Damaged, Folder, read_record, write_record

MAX_FILE_BYTES = 20_000_000
MAX_REMEMBERED_FILES = 1000
_LEAD = 12  # characters
_UTF16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_LINE = re.compile(r"[^\r\n]+")


def remember_read(event: Event, aliases: list[str], folder: Folder) -> None:
    """Record that these aliases were hidden when the event's files were read."""
    for path in files(event) if aliases else ():
        known = _records(folder).get(str(path), {})
        _remember(folder, path, [*known.get("aliases", []), *aliases], known.get("as_text", []))


def prepare(event: Event, concealer: Concealer, folder: Folder) -> str:
    """Record the secrets that the files hold. Return a refusal if the write would destroy one."""
    written = JsonStrings(event.arguments).text
    aliases = set(PLACEHOLDER.findall(written))
    for path in files(event) if aliases or MASK_PATTERN.search(written) else ():
        text = decode(_content(path))
        values = concealer.values
        held = [a for a in aliases & values.keys() if values[a].replace("\r\n", "\n") in text]
        stray = aliases.difference(held, PLACEHOLDER.findall(text))
        is_remembered = str(path) in _records(folder)
        if stray and is_remembered and not concealer.known:
            return (
                f"The secrets in {path} cannot be restored until the user runs `vaultmcp unlock`."
            )
        if _covers_a_secret(written, stray, text, concealer):
            return (
                f"This would replace a secret in {path} with text that is not its placeholder. "
                "Read the file again, with the vault unlocked. To put another secret there, use a "
                "shell command."
            )
        if held or (is_remembered and concealer.known):
            lines = (line for line in _LINE.findall(text) if PLACEHOLDER.search(line))
            _remember(folder, path, held, map(_line_key, lines))
    return ""


def _covers_a_secret(written: str, stray: set[str], text: str, concealer: Concealer) -> bool:
    """Whether a mask, or a placeholder that will stay text, follows what a secret now follows."""
    starts = [mask.start() for mask in MASK_PATTERN.finditer(written)]
    starts += (found.start() for found in PLACEHOLDER.finditer(written) if found[1] in stray)
    leads = {written[max(0, start - _LEAD) : start].rpartition("\n")[2] for start in starts}
    for secret in concealer.find(text) if leads else ():
        own = text[max(0, secret.start - _LEAD) : secret.start].rpartition("\n")[2]
        if any(lead.endswith(own) for lead in leads) if own else "" in leads:
            return True
    return False


def restore(event: Event, concealer: Concealer, folder: Folder) -> str:
    """Put the values back in the written files, and return a note on that for the model."""
    aliases = PLACEHOLDER.findall(dumps(event.arguments))
    notes = []
    for path in files(event) if aliases else ():
        record = _records(folder).get(str(path), {"aliases": [], "as_text": []})
        if record["aliases"] and not concealer.known:
            raise VaultError(
                f"the vault is locked, so {path} holds placeholders in the place of its secrets.",
                hint="The values are still in the vault.",
            )
        values = {a: concealer.values[a] for a in record["aliases"] if a in concealer.values}
        data = _content(path)
        before = data.decode(encoding := _UTF16.get(data[:2], "utf-8"), "surrogateescape")
        after = _restored(before, values, record["as_text"])
        if after != before:
            _replace(path, after.encode(encoding, "surrogateescape"))
            notes.append(f"The real values were restored in {path}.")
        left = [a for a in PLACEHOLDER.findall(after) if a in aliases and a in concealer.values]
        if left:
            notes.append(
                f"{path} holds {listed(left)} as text. To put a value there, use a shell command."
            )
    return " ".join(notes)


def _replace(path: Path, data: bytes) -> None:
    """Rewrite a file and keep its time, or the assistant would show the model what changed."""
    written = path.stat()
    with rewriting(path) as partial:
        partial.write_bytes(data)
        os.utime(partial, ns=(written.st_atime_ns, written.st_mtime_ns))


def _restored(text: str, values: dict[str, str], as_text: list[int]) -> str:
    if "\r\n" in text:
        values = {alias: re.sub(r"\r?\n", "\r\n", value) for alias, value in values.items()}
    return _LINE.sub(
        lambda line: line[0] if _line_key(line[0]) in as_text else resolved(line[0], values), text
    )


def _line_key(line: str) -> int:
    """Identify a line that had a placeholder on disk, by a hash too short to reveal it."""
    return crc32(line.strip().encode(errors="replace"))


def files(event: Event) -> Iterator[Path]:
    """Yield each regular file that the event names, once."""
    paths = (os.path.join(event.cwd, os.path.expanduser(name)) for name in event.files)
    yield from map(Path, dict.fromkeys(map(os.path.realpath, filter(os.path.isfile, paths))))


def _content(path: Path) -> bytes:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise VaultError(f"{path} is over {MAX_FILE_BYTES:,} bytes, too large to restore.")
    return path.read_bytes()


def _records(folder: Folder) -> dict[str, dict[str, Any]]:
    """Read what each file held. Damage loses little, for `prepare` looks at the file again."""
    with suppress(Damaged):
        records = (read_record(folder.redacted_files, files=dict) or {}).get("files", {})
        return {path: record for path, record in records.items() if _is_record(record)}
    return {}


def _is_record(record: Any) -> bool:
    keys = ("aliases", "as_text")
    return isinstance(record, dict) and all(isinstance(record.get(key), list) for key in keys)


def _remember(folder: Folder, path: Path, aliases: Iterable[str], as_text: Iterable[int]) -> None:
    record = {"aliases": sorted(set(aliases)), "as_text": sorted(as_text)}
    if _records(folder).get(str(path)) == record:
        return
    with folder.writing():
        others = [item for item in _records(folder).items() if item[0] != str(path)]
        newest = [*others, (str(path), record)][-MAX_REMEMBERED_FILES:]
        write_record(folder.redacted_files, files=dict(newest))
