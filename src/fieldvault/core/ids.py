"""Digests and public ids. They depend on content alone, never on a time or a place."""

from hashlib import sha256

# In a short text it matters where the spaces fall (`rm -r / tmp`). A long one is spared the split.
_SHORT_BYTES = 400


def digest(*parts: object) -> str:
    return sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()


def public_id(*parts: object) -> int:
    """Return an id for these parts. It is below 2^53, so that JavaScript holds it exactly."""
    return int(digest(*parts)[:13], 16)


def text_key(text: str) -> int:
    """Return a number that is equal for texts which differ only in spacing."""
    data = text.encode(errors="replace")
    squeezed = data.translate(None, b" \t\r\n")
    if len(squeezed) < _SHORT_BYTES:
        squeezed = b" ".join(data.split())
    return int.from_bytes(sha256(squeezed).digest()[:6])
