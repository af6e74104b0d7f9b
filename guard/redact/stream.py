"""Redacting output as it arrives, though a secret may be split between any two reads."""

import codecs
import re

from fieldvault.core.edits import edited
from fieldvault.guard.redact.conceal import Concealer
from fieldvault.guard.redact.json_strings import JsonStrings, dumps, loads

MAX_HELD = 256 * 1024  # characters; past this, the older half is let go
_CONTEXT = 2000  # of what was already shown, since `password:` may come long before its value
_KEY_HEADER = re.compile(r"BEGIN [A-Z0-9 ]*(?:PRIVATE KEY|SECRET KEY)|BEGIN OpenVPN Static key")
_LONGEST_KEY = 32 * 1024
_BASE64_LINE = re.compile(r"[A-Za-z0-9+/]{60,}\r?\n")


class StreamRedactor:
    """Redacts one stream, piece by piece. Bytes that are not UTF-8 pass through unchanged."""

    def __init__(self, concealer: Concealer) -> None:
        self._concealer = concealer
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        self._shown = ""
        self._held = ""

    def feed(self, data: bytes) -> bytes:
        """Take in `data`, and return the whole lines that are safe to show."""
        self._held += self._decoder.decode(data)
        end = max(self._held.rfind("\n"), self._held.rfind("\r")) + 1
        while end:  # wrapped Base64 may go on in the next line
            start = self._held.rfind("\n", 0, end - 1) + 1
            if not _BASE64_LINE.fullmatch(self._held, start, end):
                break
            end = start
        end = min(end, self._unfinished())
        return self._release(max(end, MAX_HELD // 2) if len(self._held) > MAX_HELD else end)

    def pause(self) -> bytes:
        """Return all but an unfinished word, for a writer that may be waiting at a prompt."""
        end = max(map(self._held.rfind, " \t\r\n")) + 1
        return self._release(min(end, self._unfinished()))

    def close(self) -> bytes:
        self._held += self._decoder.decode(b"", final=True)
        return self._release(len(self._held))

    def _unfinished(self) -> int:
        held, known = self._held, self._concealer.known
        end = known.unfinished(held) if known else len(held)
        for header in _KEY_HEADER.finditer(held, max(0, len(held) - _LONGEST_KEY)):
            if not re.compile(r"END [^\n]*KEY[^\n]*\n", re.I).search(held, header.end()):
                return min(end, held.rfind("\n", 0, header.start()) + 1)
        return end

    def _release(self, count: int) -> bytes:
        if not count:
            return b""
        text, start = self._shown + self._held, len(self._shown)
        end, secrets = start + count, []
        for secret in self._concealer.find(text):
            if secret.end > end:
                end = max(start, min(end, secret.start))
                break
            if secret.end > start:
                own = max(secret.start, start) - start
                secrets.append(secret._replace(start=own, end=secret.end - start))
        ready = text[start:end]
        self._shown, self._held = text[max(0, end - _CONTEXT) : end], text[end:]
        return edited(ready, self._concealer.edits(ready, secrets)).encode(errors="surrogateescape")


class JsonLinesRedactor(StreamRedactor):
    """Redacts the strings of one JSON value a line, as an MCP server writes, and keeps it JSON."""

    def feed(self, data: bytes) -> bytes:
        lines, end, self._held = (self._held + self._decoder.decode(data)).rpartition("\n")
        return self._redacted(lines + end)

    def pause(self) -> bytes:
        return b""

    def close(self) -> bytes:
        return self._redacted(self._held + self._decoder.decode(b"", final=True))

    def _redacted(self, text: str) -> bytes:
        return "\n".join(map(self._line, text.split("\n"))).encode(errors="surrogateescape")

    def _line(self, line: str) -> str:
        try:
            strings = JsonStrings(loads(line))
        except (ValueError, RecursionError):
            return edited(line, self._concealer.edits(line))
        return dumps(strings.value) if strings.conceal(self._concealer) else line
