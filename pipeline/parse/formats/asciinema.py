"""asciinema's recordings, in its formats 1 to 3. Each marker starts a section.

Only output is read. Recorded keys would hold the passwords that the terminal did not show.
"""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from fieldvault.core.errors import BadInput
from fieldvault.core.text import decode
from fieldvault.pipeline.parse.formats.markup import fenced, heading, joined
from fieldvault.pipeline.parse.formats.terminal import as_shown


def render(data: bytes) -> str:
    text = decode(data).strip()
    try:
        header, end = json.JSONDecoder().raw_decode(text)
        if header["version"] not in (1, 2, 3):
            raise BadInput(
                f"it is in asciinema's format {header['version']!r:.9}; 1 to 3 can be read"
            )
        events = [(time, "o", output) for time, output in header.get("stdout", ())]
        return joined(_parts(header, [*events, *_events(text, end)]))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"it is damaged: {error}") from None
    except (LookupError, TypeError, AttributeError, OverflowError, OSError):
        raise BadInput("it is JSON, but not that of an asciinema recording") from None


def _events(text: str, start: int) -> Iterator[Any]:
    lines = text[start:].split("\n")
    for index, line in enumerate(lines):
        try:
            if line.strip() and not line.startswith("#"):
                yield json.loads(line)
        except ValueError:
            if index + 1 < len(lines):  # the last is cut short if the recorder was killed
                number = text.count("\n", 0, start) + index + 1
                raise BadInput(f"it is damaged: line {number} is not JSON") from None


def _parts(header: dict[str, Any], events: list[Any]) -> Iterator[str]:
    if header.get("timestamp"):
        yield f"---\ndate: {datetime.fromtimestamp(header['timestamp'], UTC).date()}\n---"
    if header.get("title"):
        yield heading(1, header["title"])
    columns = header.get("width") or header.get("term", {}).get("cols")
    shown = (event for event in events if event[1] in ("o", "m", "r"))
    output = ""
    for kind, run in groupby(shown, lambda event: event[1]):
        texts = [text for _, _, text in run]
        if kind == "o":
            output += "".join(texts)
        elif kind == "r":  # resized, so no one width holds
            columns = None
        else:  # the prompt that is waiting belongs with the command to come
            done, _, output = output.rpartition("\n")
            yield fenced(as_shown(done, columns), "log")
            yield heading(2, texts[-1] or "Marker")
    yield fenced(as_shown(output, columns), "log")
