"""Values in an address, which somebody may have typed."""

from collections.abc import Mapping

from fieldvault.core.errors import BadInput

MAX_SHOWN = 5_000  # items of one list


def whole_number(given: Mapping[str, str], name: str, default: int, most: int = 10**9) -> int:
    written = given.get(name, str(default))
    if not (written.isdecimal() and len(written) <= len(str(most)) and int(written) <= most):
        raise BadInput(f"`{name}` must be a whole number from 0 to {most:,}.")
    return int(written)
