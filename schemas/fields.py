"""A named, typed value, declared once: a tool's argument or a setting.

`check` does by itself the little that `json_schema` says, because importing jsonschema would take
longer than a whole search.
"""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from fieldvault.core.errors import BadInput

_PYTHON_TYPES: dict[str, type | tuple[type, ...]] = {
    "string": str,
    "integer": int,
    "number": (int, float),
    "boolean": bool,
    "array": list,
    "object": dict,
}
_LARGEST_INTEGER = 2**63 - 1  # what SQLite can bind


class Field(NamedTuple):
    name: str
    type: str | tuple[str, ...]  # JSON Schema's names
    help: str = ""
    default: Any = None
    required: bool = False
    nullable: bool = False
    minimum: float | None = None
    maximum: float | None = None
    enum: tuple[str, ...] | None = None  # of an array, applies to its items
    items: str = "string"
    alias: str = ""  # another name by which a caller may give it

    @property
    def types(self) -> tuple[str, ...]:
        return (self.type,) if isinstance(self.type, str) else self.type

    def json_schema(self) -> dict[str, Any]:
        """Return a flat schema, with no `$ref` or `anyOf`: some clients reject both."""
        types = [*self.types, *(["null"] if self.nullable else [])]
        schema: dict[str, Any] = {"type": types[0] if len(types) == 1 else types}
        if "array" in types:
            schema["items"] = {"type": self.items} | ({"enum": [*self.enum]} if self.enum else {})
        elif self.enum:
            schema["enum"] = [*self.enum, *([None] if self.nullable else [])]
        if self.default is not None or self.nullable:
            schema["default"] = self.default
        stated = {
            "minimum": self.minimum,
            "maximum": self.maximum,
            "description": self.help or None,
        }
        return schema | {key: value for key, value in stated.items() if value is not None}

    def check(self, value: Any) -> Any:
        value = self._coerced(value)
        if not any(_is_a(value, name) for name in self.types):
            raise BadInput(f"`{self.name}` must be of type {' or '.join(self.types)}.")
        members = value if isinstance(value, list) else [value]
        if isinstance(value, list) and not all(_is_a(item, self.items) for item in value):
            raise BadInput(f"Each item of `{self.name}` must be of type {self.items}.")
        if self.enum and any(member not in self.enum for member in members):
            raise BadInput(f"`{self.name}` must be one of: {', '.join(self.enum)}.")
        if _is_a(value, "number"):
            low = -_LARGEST_INTEGER if self.minimum is None else self.minimum
            high = _LARGEST_INTEGER if self.maximum is None else self.maximum
            if not value >= low:  # written so that NaN fails
                raise BadInput(f"`{self.name}` must be at least {low}.")
            if value > high:
                raise BadInput(f"`{self.name}` must be at most {high}.")
        try:
            "".join(member for member in members if isinstance(member, str)).encode()
        except UnicodeEncodeError:
            raise BadInput(f"`{self.name}` is not valid Unicode.") from None
        return value

    def as_meant(self, value: Any) -> Any:
        """Return an argument as it was meant. Assistants send `"false"`, and `"a"` for `["a"]`."""
        if self.type == "string" or not isinstance(value, str):
            return value
        with suppress(ValueError, RecursionError):
            parsed = json.loads(value.lower() if self.type == "boolean" else value)
            if any(_is_a(parsed, name) for name in self.types if name != "string"):
                return parsed
        return [*filter(None, [value])] if self.type == "array" else value

    def _coerced(self, value: Any) -> Any:
        """Take `"5"` or `5.0` for 5."""
        if isinstance(value, str) and self.type in ("integer", "number"):
            try:
                return int(value) if self.type == "integer" else float(value)
            except ValueError:
                return value
        if isinstance(value, float) and self.type == "integer" and value.is_integer():
            return int(value)
        return list(value) if isinstance(value, tuple) else value


def _is_a(value: Any, type_name: str) -> bool:
    if isinstance(value, bool):
        return type_name == "boolean"
    return isinstance(value, _PYTHON_TYPES[type_name])


def object_schema(fields: Iterable[Field]) -> dict[str, Any]:
    fields = list(fields)
    required = [field.name for field in fields if field.required]
    return {
        "type": "object",
        "properties": {field.name: field.json_schema() for field in fields},
        **({"required": required} if required else {}),
        "additionalProperties": False,
    }


def check_all(
    fields: Iterable[Field], given: Mapping[str, Any], noun: str = "argument"
) -> dict[str, Any]:
    """Return every value, checked or by default. Null means not given; an unknown name fails."""
    known = {field.name: field for field in fields}
    for name in given:
        if name not in known:
            from difflib import get_close_matches

            close = get_close_matches(name[:100], known, n=1)
            hint = (
                f"Did you mean `{close[0]}`?" if close else f"Known: {', '.join(known) or 'none'}."
            )
            raise BadInput(f"Unknown {noun} `{name[:100]}`.", hint)
    values = {}
    for name, field in known.items():
        if given.get(name) is not None:
            values[name] = field.check(given[name])
        elif field.required:
            raise BadInput(f"The {noun} `{name}` is required.")
        else:
            values[name] = field.default
    return values
