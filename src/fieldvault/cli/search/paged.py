"""`--page`, `--cursor` and `--max-chars`: any one of them turns a list into a tool's JSON page."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

import click

from fieldvault.core.errors import BadInput
from fieldvault.schemas.tools.writeups import MAX_CHARS, MAX_LIMIT, MIN_CHARS

BUDGET = click.IntRange(MIN_CHARS, MAX_CHARS)
_DEFAULT_BUDGET = 12000


class PageFlags(NamedTuple):
    """What a command with `page_options` is given as `page`; None if it was given none of them."""

    cursor: str | None
    max_chars: int

    def arguments(self, limit: int) -> dict[str, Any]:
        if limit != clamped(limit):
            raise BadInput(f"The limit of a page must be between 1 and {MAX_LIMIT}.")
        return {"limit": limit, **self._asdict()}


def clamped(limit: int) -> int:
    return max(1, min(limit, MAX_LIMIT))


def page_options(command: Callable[..., None]) -> Callable[..., None]:
    @click.option("--page", is_flag=True, help="Print one JSON page, with a cursor to the next.")
    @click.option("--cursor", help="Print the page that this cursor opens.")
    @click.option(
        "--max-chars", type=BUDGET, help=f"A page's budget of characters ({_DEFAULT_BUDGET})."
    )
    @wraps(command)
    def gathered(
        *args: Any, page: bool, cursor: str | None, max_chars: int | None, **kwargs: Any
    ) -> None:
        is_paged = page or cursor is not None or max_chars is not None
        flags = PageFlags(cursor, max_chars or _DEFAULT_BUDGET) if is_paged else None
        command(*args, page=flags, **kwargs)

    return gathered


def limit_option(default: int, type: click.ParamType[int] = click.INT) -> Callable[..., Any]:
    return click.option(
        "--limit", "-n", type=type, default=default, show_default=True, help="Most results."
    )
