"""Markdown to a `Document`, as a pure function of the text."""

from fieldvault.pipeline.parse.markdown.document import parse_document

__all__ = ["parse_document"]
