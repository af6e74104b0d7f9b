"""Shells' history files: their formats, and reading one from where the last reading ended.

This is in `core` because builds and readers both need it: a search looks at what was typed since
the last build. Nothing here is redacted yet.
"""
