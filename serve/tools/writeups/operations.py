"""Each writeup tool, joined to the function that answers it."""

from typing import Any

from fieldvault.schemas.tools import writeups as tools
from fieldvault.serve.search.paging import Record, listing_page
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.tools.operation import Operation
from fieldvault.serve.tools.writeups import commands, context, knowledge, listings, related, scripts


def _search_knowledge(vault: Vault, **arguments: Any) -> Record:
    return knowledge.ranked_knowledge(vault, **arguments)[0]


def _list_tools(
    vault: Vault, category: str | None, writeup_type: str | None, **paging: Any
) -> Record:
    snapshot = vault.snapshot()
    found = listings.in_category(listings.tools(snapshot, writeup_type), category)
    return listing_page(snapshot, [tool for tool in found if tool["command_count"]], **paging)


def _list_tags(vault: Vault, min_count: int, **paging: Any) -> Record:
    snapshot = vault.snapshot()
    found = listings.with_writeups(snapshot.derived(listings.tags), min_count)
    return listing_page(snapshot, found, **paging)


def _list_techniques(vault: Vault, min_writeups: int, **paging: Any) -> Record:
    snapshot = vault.snapshot()
    found = listings.with_writeups(snapshot.derived(listings.techniques), min_writeups)
    return listing_page(snapshot, found, **paging)


def _list_libraries(vault: Vault, **paging: Any) -> Record:
    snapshot = vault.snapshot()
    return listing_page(snapshot, snapshot.derived(listings.libraries), **paging)


def _list_categories(vault: Vault) -> Record:
    snapshot = vault.snapshot()
    found = snapshot.derived(listings.categories)
    return listing_page(snapshot, found, len(found), None)


def _vault_stats(vault: Vault) -> Record:
    return vault.snapshot().derived(listings.stats)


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
    Operation(tools.LIST_TOOLS, _list_tools),
    Operation(tools.LIST_TAGS, _list_tags),
    Operation(tools.LIST_LIBRARIES, _list_libraries),
    Operation(tools.LIST_TECHNIQUES, _list_techniques),
    Operation(tools.LIST_CATEGORIES, _list_categories),
    Operation(tools.VAULT_STATS, _vault_stats),
)
