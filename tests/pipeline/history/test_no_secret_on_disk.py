"""Secrets planted in notes and history reach no answer and no file of the store."""

import json
import random
from string import ascii_letters, digits

from fieldvault.serve.tools import toolsets
from tests.pipeline.history.helpers import EPOCH, Shell, decoded, zsh

# The name of each slot is an alphabet and a length. Vendors' prefixes are joined at run time.
SHAPES = [
    "mysql -u root -p{word} shop",
    "mysqldump --password={word} shop",
    "sshpass -p {word} ssh pilot@quay.example",
    "sshpass -p 'two {word}' scp a quay.example:",
    "xfreerdp /v:quay.example /u:pilot /p:{word}",
    "curl -u pilot:{word} https://quay.example/",
    "curl https://pilot:{word}@quay.example/api",
    'curl -H "Authorization: Bearer {alnum40}" https://quay.example/',
    "curl -H 'Authorization: Basic {alnum32}' https://quay.example/",
    'curl -H "X-Api-Key: {alnum32}" https://quay.example/',
    "curl 'https://quay.example/v1?access_token={alnum32}'",
    "wget --password {word} https://quay.example/a",
    "psql postgresql://pilot:{word}@db.example/shop",
    "mongosh mongodb+srv://pilot:{word}@db.example/",
    "redis-cli -a {word} ping",
    "PGPASSWORD={word} psql -h db.example",
    "export DB_PASSWORD='{word}'",
    "export AWS_SECRET_ACCESS_KEY={alnum40}",
    "$env:API_TOKEN = '{alnum32}'",
    "impacket-secretsdump corp/pilot:{word}@10.0.0.5",
    "impacket-psexec -hashes :{hex32} pilot@10.0.0.5",
    "nxc smb 10.0.0.5 -u pilot -p {word}",
    "evil-winrm -i 10.0.0.5 -u pilot -H {hex32}",
    "smbclient -U pilot%{word} //quay.example/share",
    "ldapsearch -x -D cn=pilot -w {word}",
    "docker login -u pilot -p {word} registry.example",
    "openssl enc -aes-256-cbc -pass pass:{word}",
    "echo {word} | sudo -S id",
    "net user pilot {word} /add",
    "ConvertTo-SecureString '{word}' -AsPlainText -Force",
    "deploy gh" + "p_{alnum36}",
    "deploy gl" + "pat-{alnum20}",
    "deploy AK" + "IA{upper16}",
    "deploy sk_" + "live_{alnum32}",
    "deploy xo" + "xb-1234567890-1234567890123-{alnum24}",
    "deploy AI" + "za{alnum35}",
    "deploy np" + "m_{alnum36}",
    "deploy ey" + "JhbGciOiJIUzI1NiJ9.ey" + "JzdWIiOiJwaWxvdCJ9.{alnum43}",
    "submit HT" + "B{{{alnum20}}}",
    "cat > key <<EOF\n-----BEGIN PRIV"
    + "ATE KEY-----\n{alnum64}\n-----END PRIV"
    + "ATE KEY-----\nEOF",
]


class Slots(dict):
    def __init__(self):
        self.chance = random.Random(3)
        self.planted = []

    def __missing__(self, slot):
        kind = slot.rstrip(digits)
        alphabet = {"hex": "0123456789abcdef", "upper": "ABCDEFGHJKLMNPQRSTUVWXYZ234567"}
        letters = alphabet.get(kind, ascii_letters + digits)
        self.planted.append("".join(self.chance.choices(letters, k=int(slot[len(kind) :] or 14))))
        return self.planted[-1]


def plant(workspace):
    slots = Slots()

    def commands():
        return [shape.format_map(slots) for shape in SHAPES]

    notes = (
        f"## Step {n}\n\nMarker {n}.\n\n```bash\n$ {command}\n```\n"
        for n, command in enumerate(commands())
    )
    workspace.write("runbook.md", "# Runbook\n\n" + "\n".join(notes))
    workspace.build()
    Shell(workspace, "a").index(zsh(*enumerate(text.replace("\n", "\\\n") for text in commands())))
    Shell(workspace, "b").index("".join(f"#{EPOCH}\n{text}\n" for text in commands()))
    fish = (text.replace("\n", "\\n") for text in commands())
    Shell(workspace, "c").index("".join(f"- cmd: {text}\n  when: {EPOCH}\n" for text in fish))
    Shell(workspace, "d").index("".join(f"{text}\n" for text in commands()))  # a line an entry
    return [secret.lower() for secret in slots.planted]


def test_no_planted_secret_is_in_any_answer_or_any_file(workspace, home):
    secrets = plant(workspace)
    assert len(secrets) == 5 * len(SHAPES) >= 150
    on_disk = decoded(workspace.store, home)
    assert [secret for secret in secrets if secret in on_disk] == []

    vault = workspace.vault
    tools = {operation.tool.name: operation for operation in toolsets.reading(["all"])}
    searches = ["search_history", "search_commands", "search_scripts", "search_knowledge"]
    for secret in secrets:
        for name in searches:
            assert tools[name](vault, {"query": secret})["results"] == []

    answers = [tools[name](vault, {}) for name in ("vault_stats", "history_stats", "list_tools")]
    answers.append(tools["vault_read"](vault, {"id": "runbook"}))
    answers.append(tools["vault_find"](vault, {"query": "pilot password"}))
    hits = []
    for name, query in (
        ("search_history", None),
        ("search_commands", None),
        ("search_knowledge", "marker"),
    ):
        arguments = {"query": query, "limit": 100}
        while arguments.get("cursor", True):
            page = tools[name](vault, arguments)
            hits += page["results"]
            arguments["cursor"] = page["next_cursor"]
    assert len(hits) >= 2 * len(SHAPES)
    answers += [tools["read_context"](vault, {"reference": hit["reference"]}) for hit in hits]
    shown = json.dumps([answers, hits]).lower()
    assert [secret for secret in secrets if secret in shown] == []


def test_the_same_search_of_the_store_finds_them_all_when_redaction_is_off(workspace):
    paths = [workspace.notes, *(workspace.folder / name for name in "abcd")]
    for file in paths[1:]:
        file.touch()
    workspace.configure(
        "".join(f"[[sources]]\npath = '{path}'\nredact = false\n" for path in paths)
    )
    secrets = plant(workspace)
    on_disk = decoded(workspace.store / "snapshots")
    assert [secret for secret in secrets if secret not in on_disk] == []
