"""Markdown, which needs only to be decoded."""

from fieldvault.core.text import decode


def render(data: bytes) -> str:
    return decode(data)
