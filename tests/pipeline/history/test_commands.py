"""History on the command line and over MCP."""

import json

import pytest

from fieldvault.core.errors import BadInput
from fieldvault.serve.tools.history import OPERATIONS
from tests import mcp_client
from tests.pipeline.history.helpers import lines, zsh

SEARCH = OPERATIONS[0]
ADMIN = {"index_writeups", "index_history", "clear_history", "enrich"}
HISTORY = "nmap -sn undated.example\n" + zsh(
    (0, "nmap -sV 10.10.1.2 -oA /tmp/scan"),
    (1, "nmap -sV 10.10.1.3"),
    (100_000, "sudo nxc smb dc.corp.htb"),
    (200_000, "cat /home/pilot/a.json | jq ."),
    (300_000, "printf '\u009b31m'"),
)


def test_the_four_commands_work_before_any_note_is_indexed(workspace, shell):
    shell.write(HISTORY)
    assert workspace.json("history", "index", shell.file)["tools_identified"] == 4
    found = json.loads(workspace.run("history", "search", "-sV", "--lim", "1").stdout)
    assert [hit["sanitized_command"] for hit in found] == ["nmap -sV 10.10.1.3"]
    assert "\u009b" not in workspace.run("history", "search", "printf").stdout
    stats = workspace.json("history", "stats")
    assert stats["top_tools"][0] == {"tool": "nmap", "count": 3}
    assert (stats["total_commands"], stats["records_with_timestamps"]) == (6, 5)
    workspace.run("history", "clear", status=2)
    cleared = workspace.run("history", "clear", "--confirm", "--before", "2023-11-15")
    assert json.loads(cleared.stdout)["deleted"] == 2
    assert "exported snapshots" in cleared.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent"], "does not exist"),
        (["."], "not a file"),
        (["history", "--since", "soon"], "not a date"),
    ],
)
def test_bad_input_fails_with_its_cause_and_makes_no_store(workspace, shell, arguments, cause):
    shell.write(HISTORY)
    done = workspace.run("history", "index", *arguments, status=1, cwd=workspace.folder)
    assert cause in done.stderr and not done.stdout
    assert not workspace.store.exists()


def test_filters_order_and_templates(shell):
    shell.index(HISTORY)
    assert [*shell.records("nmap")] == [
        "nmap -sV 10.10.1.3",
        "nmap -sV 10.10.1.2 -oA /tmp/scan",
        "nmap -sn undated.example",
    ]
    for tool in ("nxc", "NetExec", "exec"):
        assert [*shell.records(tool=tool)] == ["sudo nxc smb dc.corp.htb"]
    assert [*shell.records(tool="jq")] == [*shell.records(tool="cat")] != []
    assert [*shell.records("nmap", since="2023-11-14T23:13:21+01:00")] == ["nmap -sV 10.10.1.3"]
    assert {record["template"] for record in shell.records().values()} >= {
        "nmap -sV {IP} -oA /tmp/{FILE}",
        "sudo nxc smb dc.{DOMAIN}",
        "cat /home/{USER}/a.json | jq .",
    }


def test_a_cursor_pages_its_own_snapshot_while_history_grows(workspace, shell):
    shell.index(zsh(*((n, f"make target{n}") for n in range(5))))
    first = SEARCH(workspace.vault, {"limit": 3})
    shell.append(zsh((9, "make later")))
    shell.build()
    rest = SEARCH(workspace.vault, {"cursor": first["next_cursor"]})
    hits = [hit["sanitized_command"] for hit in first["results"] + rest["results"]]
    assert hits == [f"make target{n}" for n in (4, 3, 2, 1, 0)]


def test_since_on_undated_history_is_an_error_and_not_an_empty_page(workspace, shell):
    shell.index(lines("make"))
    with pytest.raises(BadInput, match="has a date"):
        SEARCH(workspace.vault, {"since": "2020-01-01"})


def test_an_exported_snapshot_brings_its_history_to_a_new_store_for_good(workspace, shell):
    shell.index(zsh((0, "make"), (5, "make")))
    before = shell.records()
    workspace.run("snapshot", "export", "--output", workspace.folder / "export")
    workspace.store = workspace.folder / "new"
    workspace.run("snapshot", "import", workspace.folder / "export")
    shell.build(rebuild=True)
    assert shell.records() == before


def test_the_admin_tools_index_and_clear(workspace, shell):
    workspace.write("a.md", "# A\n\nTags: #sqli\n\n```bash\n$ sqlmap -u a\n```\n")
    shell.write(HISTORY)
    with mcp_client.stdio("-m", "command_vault.server", VAULT_ALLOW_ADMIN=1) as client:
        tools = client.tools()
        assert {name for name in tools if tools[name].annotations.destructive_hint} == ADMIN
        built = client.answer("index_writeups", directories=[str(workspace.notes)])
        assert (built["files_processed"], built["commands_extracted"]) == (1, 1)
        assert client.answer("enrich")["technique_links"] == 1
        assert "does not exist" in client.refusal("index_history", path="absent")
        assert client.answer("index_history", path=str(shell.file))["commands_added"] == 6
        (hit,) = client.answer("search_history", query="jq")["results"]
        assert client.answer("read_context", reference=hit["reference"])["content"].startswith(
            "cat"
        )
        assert "Nothing was cleared" in client.refusal("clear_history")
        assert client.answer("clear_history", confirm=True)["deleted"] == 6
        assert client.answer("vault_stats")["history"] is None
        client.refusal("read_context", reference=hit["reference"])


def test_read_only_cancels_the_admin_tools(workspace):
    both = {"VAULT_ALLOW_ADMIN": 1, "VAULT_READONLY": "Yes"}
    with mcp_client.stdio("-m", "command_vault.server", **both) as client:
        assert "search_history" in client.tools() and not ADMIN & client.tools().keys()
