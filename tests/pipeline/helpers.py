"""Made-up vaults, and what a reader sees of them."""

import random

from fieldvault.serve.tools.writeups.operations import OPERATIONS

TOOLS = {operation.tool.name: operation for operation in OPERATIONS}
_SYLLABLES = "ba de fi go ku la me ni po ru sa te vi wo zu".split()  # noqa: SIM905


def word(chance):
    return "".join(chance.choices(_SYLLABLES, k=chance.randint(2, 4)))


def note(chance, sections=2):
    parts = [f"# {word(chance)}\n\nTags: #{chance.choice(['sqli', 'lfi', 'web'])}\n"]
    for _ in range(sections):
        prose = " ".join(word(chance) for _ in range(chance.randint(8, 40)))
        command = f"{chance.choice(['nmap', 'curl', 'rsync'])} {word(chance)} {word(chance)}"
        parts.append(f"## {word(chance)}\n\nShared {prose} [[{word(chance)}]].\n")
        parts.append(f"```bash\n$ {command}\n```\n")
    return "\n".join(parts)


def fill(workspace, count, seed=0, sections=2):
    chance = random.Random(seed)
    for number in range(count):
        workspace.write(f"folder{number % 3}/note{number}.md", note(chance, sections))


def call(vault, tool, **arguments):
    return TOOLS[tool](vault, arguments)


def commands(vault, query=None):
    page = call(vault, "search_commands", query=query, limit=100, max_chars=20000)
    return [hit["raw_command"] for hit in page["results"]]


def paths(vault):
    return sorted(path for (path,) in vault.snapshot().db.execute("SELECT path FROM documents"))


def fenced(command):
    return f"# Note\n\n```bash\n$ {command}\n```\n"
