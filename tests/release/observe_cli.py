"""What the command line offers: options, exit codes, the keys of its JSON, and settings."""

import json
import secrets
import shutil
import subprocess
from pathlib import Path

import tomlkit

from tests.release import sample
from tests.release.frozen import keys_of

# Run in this order, on one store. {id} and {reference} are those of the sample's script.
JSON_COMMANDS = """\
vault index lab vault
vault history index zsh_history
vault categories
vault doctor
vault eval gold.json -m keyword
vault find kiln -n 50
vault history search dig
vault history search dig --page
vault history stats
vault knowledge kiln
vault prose kiln
vault related sqli
vault related sqli --page
vault scripts requests
vault script {id}
vault scripts requests --page
vault context {reference}
vault scripts --list-libraries
vault search nmap
vault search nmap --page
vault stats
vault suggest scan ports
vault tags -m 1
vault techniques -m 1
vault tools
vault notes list
vault notes search kiln
vault mcp install --client cursor --dry-run
vault snapshot list
vault snapshot show
vault snapshot verify
vault snapshot pin
vault snapshot export --output exported
vault snapshot rollback
vault snapshot promote
vault --store other snapshot import exported
vault federation add other other
vault federation list
vault federation remove other
vault sources add archive
vault snapshot diff
vault sources list
vault sources remove archive
vault enrich
vault maintain --all
vault migrate
vault history rewrite
vault history clear --confirm
vault snapshot gc --keep 1
vaultmcp scan leak.env
claude-code-vault index
claude-code-vault list
claude-code-vault stats
claude-code-vault export
claude-code-vault lint
claude-code-vault search kiln
claude-code-vault semantic-search kiln
claude-code-vault search-chunks kiln
claude-code-vault search-with-context kiln --limit 1
claude-code-vault read-with-context overview
claude-code-vault query-log --misses
claude-code-vault query-log --top-empty
claude-code-vault query-log --tail 5
claude-code-vault gap code
claude-code-vault hooks status
claude-code-vault create clay --type research --title Clay --file body.md
claude-code-vault write clay --file body.md
claude-code-vault append clay Clay --file line.md
claude-code-vault replace clay Clay --file line.md
claude-code-vault move cooling resting
""".splitlines()
_HAS_NO_JSON_FLAG = ("claude-code-vault export",)

EXITS = {
    "success": (
        *("vault stats", "vault --help", "vault --version", "fieldvault --version"),
        *("python -m fieldvault --version", "python -m command_vault.server --help"),
        *("vault search unheardof", "vault notes list", "vault secret scan zsh_history"),
        *("claude-code-vault list", "claude-code-vault hook reminder"),
        *("vaultmcp --version", "vaultmcp scan zsh_history", "command-vault --help"),
    ),
    "usage error": (
        *("vault", "vault nonsense", "vault stats --nonsense", "vault script"),
        *("vault notes nonsense", "vault notes search", "vault secret nonsense"),
        *("vault secret get", "claude-code-vault nonsense", "claude-code-vault search"),
        *("vaultmcp nonsense", "vaultmcp get", "command-vault --nonsense"),
    ),
    "not found": (
        *("vault script 999", "vault context chunk:999", "vault snapshot show 999"),
        *("vault notes read-with-context absent", "claude-code-vault read-with-context absent"),
        *("vault secret get ABSENT", "vaultmcp get ABSENT"),
    ),
    "no snapshot": (
        *("VAULT_STORE=empty vault search nmap", "VAULT_STORE=empty vault find nmap"),
        *("VAULT_STORE=empty vault notes list", "claude-code-vault --vault absent list"),
    ),
    "bad input": (
        *("vault context nonsense", "vault history search --since nonsense"),
        *("vault index absent", "vault history index absent"),
        "vault notes semantic-search kiln --after nonsense",
        "claude-code-vault semantic-search kiln --after nonsense",
        *("vault secret scan absent", "vaultmcp scan absent", "VAULT_CONFIG=absent command-vault"),
    ),
    "findings": ("claude-code-vault lint", "vaultmcp scan leak.env"),
}

SETTINGS = {
    "store": "store",
    "sources": [{"path": "lab", "mode": mode, "redact": True} for mode in ("unified", "legacy")]
    + [{"path": "vault", "mode": "notes"}],
    "index.ignore": ["drafts/"],
    "index.follow_symlinks": True,
    "index.max_file_bytes": 1000,
    "index.workers": 1,
    "index.tables": [],
    "redaction.rules": [],
    "redaction.exceptions": ["example"],
    "history.trivial": ["ls"],
    "gate.test_command": ["true"],
    "gate.gold_set": "gold.json",
    "snapshots.keep": 2,
    "embedding.enabled": False,
    "embedding.model": "Xenova/all-MiniLM-L6-v2",
    "embedding.reranker": "cross-encoder/ms-marco-MiniLM-L6-v2",
    "secrets.fail_closed": True,
}


def options(product):
    shutil.copy(Path(__file__).with_name("command_tree.py"), product.folder)
    return json.loads(product.output("python command_tree.py"))


def _leak():
    return {"leak.env": f"GITHUB_TOKEN={'ghp'}_{secrets.token_hex(18)}\n"}


def exit_codes(product):
    sample.index(product).write(_leak())
    return {
        f"{case}: {line}": product.run(line).returncode
        for case, lines in EXITS.items()
        for line in lines
    }


def command_results(product, unasked):
    """The keys that each command prints. Those in `unasked` are run without --json."""
    product.write(sample.LAB | sample.PROJECT | sample.ARCHIVE | sample.HISTORY | _leak())
    gold = {"questions": [{"query": "kiln", "relevant": ["cooling.md"]}]}
    product.write(
        {
            "gold.json": json.dumps(gold),
            "body.md": "# Clay\n\nCooling comes after [[wedging]].\n",
            "line.md": "Keep it damp.\n",
            "code/src/billing/invoices.py": "RATE = 3\n",
        }
    )
    with product.mcp("VAULT_QUERY_LOG=1 claude-code-vault mcp") as client:
        client.answer("vault_search", query="unheardof")
    for words in (["init", "-q"], ["add", "."]):
        subprocess.run(["git", *words], cwd=product.folder / "code", env=product.env, check=True)
    product.output("claude-code-vault hooks install reminder --scope user")
    found, script = {}, {}
    for line in JSON_COMMANDS:
        is_plain = line in unasked or line in _HAS_NO_JSON_FLAG
        if "{" in line and not script:
            (script,) = product.json("vault scripts requests")
        done = product.run(line.format_map(script) + ("" if is_plain else " --json"))
        try:
            found[line] = keys_of(json.loads(done.stdout))
        except ValueError:
            found[line] = f"no JSON: {done.stderr}"
    return found


def settings(product):
    """Whether each key is accepted. An unknown one is refused, which gives that its meaning."""

    def accepts(keys):
        tables = {}
        for key, value in keys.items():
            table, _, name = key.rpartition(".")
            (tables.setdefault(table, {}) if table else tables)[name] = value
        product.write({"config.toml": tomlkit.dumps(tables)})
        return product.run("VAULT_CONFIG=config.toml vault sources list").returncode == 0

    together = accepts(SETTINGS)
    found = {key: together or accepts({key: value}) for key, value in SETTINGS.items()}
    return found | {"index.nonsense": accepts({"index.nonsense": 1})}
