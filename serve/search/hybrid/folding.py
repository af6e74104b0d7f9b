"""Which hits say the same, so that the best can stand for the rest."""

import re
from collections.abc import Sequence

from fieldvault.schemas.catalogue import Catalogue
from fieldvault.serve.search.explain import gloss, parts_of

_ADDRESS = r"\b\d{1,3}(?:\.\d{1,3}){3}\b(?::\d+)?"
_PLAIN = r"[\w.:@~%{}<>+/\\-]*"
# A host, a port or a file; but not a Windows switch, nor one of sed's scripts.
_PARTICULAR = (
    rf"(?!/[A-Za-z?]{{1,2}}$|[sy]/|-)(?={_PLAIN}$)(?:.*(?:[/\\@]|\w\.\w).*|\d{{4,5}}|<.+>)"
)


def command_shape(command: str, catalogue: Catalogue, asked_for: Sequence[str]) -> tuple[str, str]:
    """Return what is equal for commands that differ only in their addresses and files.

    Those that the query names stay, and so do those that change the meaning, as `/etc/shadow` does.
    """

    def blank(particular: str) -> str:
        is_named = any(word in particular.lower() for word in asked_for)
        return particular if is_named else "\0"

    parts = parts_of(command, catalogue)
    values = (re.split(r"^\S+ |^[\w-]+=", p.words)[-1] for p in parts if p.role != "program")
    particulars = {value for value in values if re.fullmatch(_PARTICULAR, value.strip("'\""))}
    shape = " ".join(
        key + (blank(value) if value in particulars else value)
        for key, value in re.findall(r"([\w-]+=)?(\S+)", command)
    )
    return gloss(parts), re.sub(_ADDRESS, lambda address: blank(address[0]), shape)
