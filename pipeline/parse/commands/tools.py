"""The tools that a command uses, by the names that the tables give them."""

import re

from fieldvault.core.shell.programs import INTERPRETER, WRAPPERS, invocations, program_name
from fieldvault.pipeline.parse.tables import EVERYDAY, Tables

_SCRIPT_SUFFIX = re.compile(r"\.(?:py|sh|pl|rb|ps1|jar|bat)$")


def tools_of(command: str, tables: Tables) -> list[str]:
    """Return the command's own tool, then those along its pipes and substitutions."""
    tools, wrappers = [], []
    for chain in invocations(command, lambda word: tool_name(word, tables)):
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


def tool_name(word: str, tables: Tables) -> str:
    """Return `/opt/GetNPUsers.py` or `nxc` as the tables name it; "" if it is no program's name."""
    name = word.lower()
    if name not in tables.tools:
        name = program_name(word)
        stem = _SCRIPT_SUFFIX.sub("", name)
        if name not in tables.aliases and (stem in tables.tools or stem in tables.aliases):
            name = stem
    return tables.aliases.get(name, name)


def is_known(word: str, tables: Tables) -> bool:
    name = tool_name(word, tables)
    return name in tables.tools or name in WRAPPERS


def is_notable(name: str, tables: Tables) -> bool:
    return tables.tools.get(name, EVERYDAY) != EVERYDAY
