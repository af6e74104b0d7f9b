"""The tools that a command uses, by the names that the tables give them."""

from fieldvault.core.shell.programs import WRAPPERS
from fieldvault.pipeline.parse.tables import Tables


def tools_of(command: str, tables: Tables) -> list[str]:
    """Return the command's own tool, then those along its pipes and substitutions."""
    return tables.catalogue.tools_of(command)


def is_known(word: str, tables: Tables) -> bool:
    """Whether a word names a program, and could not as well start a sentence."""
    name = tables.catalogue.name_of(word)
    return (name in tables.tools and name not in tables.catalogue.words) or name in WRAPPERS
