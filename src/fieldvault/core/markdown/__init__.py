"""Markdown as other programs write it, read one way by the parser, the writer and the page."""
