"""What the MCP servers offer: their tools, each tool's arguments, and the keys of its result."""

import json

from tests.release import sample
from tests.release.frozen import keys_of

_SECTION = {"id": "clay", "headingPath": ["Clay"], "content": "Keep it damp."}
# Called in this order, so that what reads comes before what writes.
# {id} and {reference} are those of the sample's script.
CALLS = {
    "vault_find": {"query": "kiln", "limit": 50, "max_chars": 20_000},
    "search_knowledge": {"query": "kiln"},
    "read_context": {"reference": "{reference}"},
    "search_writeup_prose": {"query": "kiln"},
    "search_commands": {"query": "nmap"},
    "get_tool_examples": {"tool_name": "nmap"},
    "search_scripts": {"query": "requests"},
    "get_script": {"script_id": "{id}"},
    "search_related": {"technique": "sqli"},
    "suggest_command": {"goal": "scan ports"},
    "get_writeup_summary": {"filename": "Kiln (Easy).md"},
    "list_tools": {},
    "list_tags": {},
    "list_libraries": {},
    "list_techniques": {},
    "list_categories": {},
    "vault_stats": {},
    "search_history": {"query": "dig"},
    "history_stats": {},
    "vault_search": {"query": "kiln"},
    "vault_semantic_search": {"query": "kiln"},
    "vault_search_chunks": {"query": "kiln"},
    "vault_search_chunks_with_context": {"query": "overnight"},
    "vault_read": {"id": "cooling", "resolveJargon": True},
    "vault_read_with_context": {"id": "overview"},
    "vault_list": {},
    "vault_related": {"id": "overview"},
    "vault_tour": {},
    "vault_outline": {},
    "vault_lint": {},
    "vault_create_note": {
        "id": "clay",
        "type": "research",
        "title": "Clay",
        "body": "# Clay\n\nCooling comes after [[wedging]].\n",
        "source": "vault",
    },
    "vault_write": {"id": "clay", "content": "# Clay\n\nCooling comes after [[drying]].\n"},
    "vault_append_section": _SECTION,
    "vault_replace_section": _SECTION,
    "vault_move_note": {"id": "cooling", "newId": "resting"},
    "index_writeups": {},
    "index_history": {"path": "bash_history"},
    "enrich": {},
    "clear_history": {"confirm": True},
}
LAUNCHERS = {
    "vault": "VAULT_ALLOW_ADMIN=1 vault mcp --tools all --allow-write",
    "command-vault": "VAULT_ALLOW_ADMIN=1 command-vault",
    "claude-code-vault": "claude-code-vault mcp",
}
TOOLSETS = (
    "vault mcp",
    *(f"vault mcp --tools {name}" for name in ("find", "writeups", "history", "notes")),
)


def _arguments(schema):
    found = {}
    for name, stated in schema.get("properties", {}).items():
        kinds = stated["type"]
        found[name] = {"type": kinds if isinstance(kinds, list) else [kinds]}
        if "default" in stated:
            found[name]["default"] = stated["default"]
        if "enum" in stated:
            found[name]["enum"] = stated["enum"]
        if "items" in stated:
            found[name]["items"] = {
                key: value for key, value in stated["items"].items() if key in ("type", "enum")
            }
    return {"required": schema.get("required", []), "arguments": found}


def _result(client, tool):
    arguments = dict(CALLS[tool])
    for name, value in CALLS[tool].items():
        if value in ("{id}", "{reference}"):
            (script,) = client.answer("search_scripts", query="requests")["results"]
            arguments[name] = script[value.strip("{}")]
    result = client.call(tool, **arguments)
    text = result.content[0].text
    if result.is_error:
        return f"failed: {text}"
    try:
        return keys_of(json.loads(text))
    except ValueError:
        return "text"


def tools(product, launcher):
    if launcher == "claude-code-vault":
        product.write(sample.PROJECT)
    else:
        sample.index(product)
    with product.mcp(LAUNCHERS[launcher]) as client:
        offered = client.tools()
        found = {f"{launcher} is named": client.info.server_info.name}
        for name, tool in offered.items():
            found[f"{launcher} {name} takes"] = _arguments(tool.input_schema)
        for name in filter(offered.__contains__, CALLS):
            found[f"{launcher} {name} gives"] = _result(client, name)
    return found


def toolsets(product):
    found = {}
    for line in TOOLSETS:
        with product.mcp(line) as client:
            found[line] = sorted(client.tools())
    return found
