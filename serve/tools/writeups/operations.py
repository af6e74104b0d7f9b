"""Each writeup tool, joined to the function that answers it."""

from typing import Any

from fieldvault.schemas.tools import writeups as tools
from fieldvault.serve.search.paging import Record
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.tools.operation import Operation
from fieldvault.serve.tools.writeups import commands, context, knowledge, listings, related, scripts


def _search_knowledge(vault: Vault, **arguments: Any) -> Record:
    return knowledge.ranked_knowledge(vault, **arguments)[0]


OPERATIONS = (
    Operation(tools.SEARCH_KNOWLEDGE, _search_knowledge),
    Operation(tools.READ_CONTEXT, context.read_context),
    Operation(tools.SEARCH_WRITEUP_PROSE, _search_knowledge),
    Operation(tools.SEARCH_COMMANDS, commands.search_commands),
    Operation(tools.GET_TOOL_EXAMPLES, commands.get_tool_examples),
    Operation(tools.SEARCH_SCRIPTS, scripts.search_scripts),
    Operation(tools.GET_SCRIPT, context.get_script),
    Operation(tools.SEARCH_RELATED, related.search_related),
    Operation(tools.SUGGEST_COMMAND, commands.suggest_command),
    Operation(tools.GET_WRITEUP_SUMMARY, related.get_writeup_summary),
    Operation(tools.LIST_TOOLS, listings.list_tools),
    Operation(tools.LIST_TAGS, listings.list_tags),
    Operation(tools.LIST_LIBRARIES, listings.list_libraries),
    Operation(tools.LIST_TECHNIQUES, listings.list_techniques),
    Operation(tools.LIST_CATEGORIES, listings.list_categories),
    Operation(tools.VAULT_STATS, listings.vault_stats),
)
