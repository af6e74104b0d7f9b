"""The tools that a command uses, by the names that the tables give them."""

from fieldvault.core.shell.programs import INTERPRETER, WRAPPERS, invocations
from fieldvault.pipeline.parse.tables import Tables
from fieldvault.schemas.catalogue import EVERYDAY


def tools_of(command: str, tables: Tables) -> list[str]:
    """Return the command's own tool, then those along its pipes and substitutions."""
    tools, wrappers = [], []
    for chain in invocations(command, tables.catalogue.name_of):
        for index, (_, name, arguments) in enumerate(chain):
            if INTERPRETER.fullmatch(name):  # a module or a known script says more than `python`
                run = chain[index + 1].name if chain[index + 1 :] else ""
                is_telling = run and ("-m" in arguments or is_notable(run, tables))
                tools.append(run if is_telling else name.partition(".")[0])
                break
            # People look for what they ran through proxychains, but not through sudo.
            if index + 1 == len(chain):
                tools.append(name)
            elif is_notable(name, tables):
                wrappers.append(name)
    return list(dict.fromkeys(tools + wrappers))


def is_known(word: str, tables: Tables) -> bool:
    """Whether a word names a program, and could not as well start a sentence."""
    name = tables.catalogue.name_of(word)
    return (name in tables.tools and name not in tables.catalogue.words) or name in WRAPPERS


def is_notable(name: str, tables: Tables) -> bool:
    return tables.tools.get(name, EVERYDAY) != EVERYDAY
