"""Markdown as the nodes that the page builds. Whatever is not understood stays text."""
