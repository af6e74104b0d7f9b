"""Hugo's front matter, between `+++` lines.

It stays part of the body, so that the writing tools, which edit YAML alone, never drop it.
"""

import re

from fieldvault.pipeline.parse.markdown.front_matter import Value

MAX_CHARACTERS = 4096  # tomllib takes quadratic time over a long dotted key

_BLOCK = re.compile(rf"\+\+\+[ \t]*\n((?s:.){{0,{MAX_CHARACTERS}}}?)^\+\+\+[ \t]*$", re.MULTILINE)


def toml_fields(text: str) -> dict[str, Value]:
    """Its keys with their values as text, without tables. Nothing, if it is not valid TOML."""
    if not (block := _BLOCK.match(text)):
        return {}
    import tomllib

    try:
        fields = tomllib.loads(block[1])
    except (tomllib.TOMLDecodeError, RecursionError):
        return {}
    return {
        key: [_as_text(item) for item in value] if isinstance(value, list) else _as_text(value)
        for key, value in fields.items()
        if not isinstance(value, dict)
    }


def _as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
