"""Every environment variable that is read, declared once for the code and for the reference.

Hooks load this module around every tool call, so it imports nothing but `os`.
"""

import os

VARIABLES = {
    "VAULT_STORE": "The store's folder, as `--store`.",
    "VAULT_DB": "Keep the store in a folder beside this path, as `--db`.",
    "VAULT_DIR": "A notes folder that has a store of its own, as `--vault`.",
    "VAULT_CACHE_DIR": "That folder's store, in place of its `.vault-cache`.",
    "VAULT_CONFIG": "The settings file.",
    "VAULT_EMBED": "`0` or `1`, in place of `embedding.enabled`.",
    "VAULT_EMBEDDING_KEY": "The key for `embedding.endpoint`, if it needs one.",
    "WRITEUPS": "A folder to index.",
    "WRITEUPS_BOXES": "A folder of box writeups to index.",
    "WRITEUPS_CHALLENGES": "A folder of challenge writeups to index.",
    "WRITEUPS_SHERLOCKS": "A folder of Sherlock writeups to index.",
    "VAULT_ALLOW_ADMIN": "Exactly `1` adds the MCP tools that change the store.",
    "VAULT_READONLY": "`1` withholds every tool and button that writes.",
    "VAULT_MCP_TOKEN": "The bearer token that `vault mcp --http` asks for.",
    "VAULT_QUERY_LOG": "`1` logs the notes searches of assistants, for `vault notes query-log`.",
    "PORT": "The port of `vault notes serve`.",
    "VAULTMCP_DIR": "The secrets folder, in place of `~/.vaultmcp`.",
    "VAULTMCP_KEY": "The passphrase of the secrets.",
    "VAULTMCP_AGENT": "`0` runs every hook without the background agent.",
    "CLAUDE_VAULT_HOOK_DISABLE": "Exactly `1` silences the notes hooks.",
    "CLAUDE_VAULT_SUBAGENT_LOOKBACK": "How many tool calls the notes gate looks back (20).",
    "CLAUDE_VAULT_GAP_THRESHOLD": "Edited files at which the closing report speaks (3).",
    "FIELDVAULT_KEY": "Set by `vault shell-init`, so that the doctor knows the picker's key.",
    "ANTHROPIC_API_KEY": "The key for `--hyde`.",
    "ANTHROPIC_BASE_URL": "Where `--hyde` sends its request.",
    "SSL_CERT_FILE": "The certificates that requests trust.",
    "HF_HOME": "Hugging Face's folder, which holds the models.",
    "HF_HUB_CACHE": "The models' folder alone.",
    "CLAUDE_CONFIG_DIR": "Claude Code's settings folder.",
    "CLAUDE_PROJECT_DIR": "The project that Claude Code runs a hook for.",
    "CLAUDE_ENV_FILE": "The script that Claude Code runs before each command; a hook adds to it.",
    "CODEX_HOME": "Codex's settings folder.",
    "GEMINI_CLI_HOME": "The folder that holds Gemini CLI's `.gemini`.",
    "GROK_HOME": "Grok Build's settings folder.",
    "VISUAL": "The editor.",
    "EDITOR": "The editor, unless `VISUAL` is set.",
    "FZF_DEFAULT_OPTS": "The picker takes its look and its keys from these, and nothing else.",
    "FZF_DEFAULT_OPTS_FILE": "A file of the same.",
    "NO_COLOR": "Any value turns colour off.",
    "SHELL": "The shell whose key is set up and checked.",
    "HISTFILE": "A history file to import.",
    "ATUIN_HOME": "The folder of atuin's data.",
    "ZDOTDIR": "The folder of zsh's start-up and history files.",
    "XDG_CONFIG_HOME": "Where settings are looked for.",
    "XDG_DATA_HOME": "Where the usual store and some shells' history are.",
    "XDG_STATE_HOME": "Where other shells' history is.",
    "APPDATA": "Where PowerShell's history and some assistants' settings are.",
    "LOCALAPPDATA": "Where the packaged Claude Desktop keeps its settings.",
}


def variable(name: str) -> str:
    """Return a variable's value, or "" if it is unset. It must be declared in `VARIABLES`."""
    assert name in VARIABLES, name
    return os.environ.get(name, "")


def is_on(name: str) -> bool:
    """Whether a switch is set to `1`, `true` or `yes`, in any case."""
    return variable(name).lower() in ("1", "true", "yes")
