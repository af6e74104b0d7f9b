"""The declaration of one tool."""

from typing import Literal, NamedTuple

from fieldvault.schemas.fields import Field


class Tool(NamedTuple):
    name: str
    description: str
    arguments: tuple[Field, ...] = ()
    result_keys: tuple[str, ...] = ()  # always present in the result, or in each of its elements
    profile: Literal["read", "write", "admin"] = "read"
    returns_list: bool = False
    only_adds: bool = False  # a write that can destroy nothing

    @property
    def calls_out(self) -> bool:
        """Whether a call can leave this machine."""
        return any(field.name == "hyde" for field in self.arguments)

    def field(self, name: str) -> Field:
        return next(field for field in self.arguments if field.name == name)
