import json
import os
import signal
import subprocess
import sys
import textwrap

import anyio
import mcp
import pytest
from mcp_types import version

from fieldvault.core.errors import NotFound
from fieldvault.serve.mcp import stdio as transport
from fieldvault.serve.mcp.server import declaration
from fieldvault.serve.tools import toolsets
from tests.mcp_client import stdio
from tests.serve.library import asker, fence
from tests.support import shared

COMMAND_VAULT = ("-m", "command_vault.server")
ARGUMENTS = {
    "search_knowledge": {"query": "nmap"},
    "search_writeup_prose": {"query": "nmap"},
    "get_tool_examples": {"tool_name": "nmap"},
    "suggest_command": {"goal": "scan"},
    "get_writeup_summary": {"filename": "Harbor (Easy).md"},
    "search_related": {"technique": "sqli"},
}


def as_in_contract(name, schema):
    stated = schema["properties"][name]
    types = stated["type"] if isinstance(stated["type"], list) else [stated["type"]]
    argument = {key: value for key, value in stated.items() if key != "description"}
    argument |= {"type": types[0], "required": name in schema.get("required", ())}
    if "enum" in stated:
        argument["enum"] = [value for value in stated["enum"] if value is not None]
    return argument | ({"nullable": True} if "null" in types else {})


def test_every_tool_keeps_command_vaults_contract(library):
    contract = json.loads(shared("compat/writeups-tools.json").read_text())
    with stdio(*COMMAND_VAULT, VAULT_ALLOW_ADMIN=1) as client:
        assert client.info.server_info.name == "command-vault"
        assert client.info.server_info.version == "0.9.1"
        assert client.info.instructions
        tools = client.tools()
        assert tools.keys() == contract.keys()
        script = client.answer("search_scripts")["results"][0]
        arguments = ARGUMENTS | {
            "get_script": {"script_id": script["id"]},
            "read_context": {"reference": script["reference"]},
        }
        for name, promised in contract.items():
            schema, hints = tools[name].input_schema, tools[name].annotations
            ours = {
                argument: as_in_contract(argument, schema) for argument in promised["arguments"]
            }
            assert ours == promised["arguments"], name
            assert set(schema.get("required", ())) <= ours.keys()
            reads = promised["profile"] == "read"
            assert (hints.read_only_hint, hints.destructive_hint) == (reads, not reads)
            assert hints.open_world_hint is False
            if reads:
                result = client.call(name, **arguments.get(name, {}))
                [text] = result.content
                answer = result.structured_content
                assert json.loads(text.text) == answer
                assert set(promised["result_keys"]) <= set(tools[name].output_schema["required"])
                assert set(promised["result_keys"]) <= answer.keys(), name
                if "item_keys" in promised:
                    assert set(promised["item_keys"]) <= answer["results"][0].keys(), name


@pytest.mark.parametrize(
    ("allow", "read_only", "count"), [("1", "", 4), ("true", "", 0), ("1", "Yes", 0), ("1", "0", 4)]
)
def test_the_admin_tools_need_the_exact_switch_and_no_veto(monkeypatch, allow, read_only, count):
    monkeypatch.setenv("VAULT_ALLOW_ADMIN", allow)
    monkeypatch.setenv("VAULT_READONLY", read_only)
    assert len(toolsets.administering()) == count


def test_a_server_starts_with_nothing_indexed_and_picks_up_each_snapshot(workspace):
    with stdio(*COMMAND_VAULT) as client:
        assert len(client.tools()) == 18
        assert "vault index" in client.refusal("search_commands", query="nmap")
        for count in (1, 2):
            workspace.write(f"{count}.md", fence(f"nmap host{count}"))
            workspace.build()
            assert len(client.answer("search_commands", query="nmap")["results"]) == count

        assert "`limt`. Did you mean `limit`?" in client.refusal("search_commands", limt=1)
        assert "at most 100" in client.refusal("search_commands", limit=101)
        assert "Unknown tool `index_writeups`" in client.refusal("index_writeups")
        assert len(client.answer("search_commands", limit="1", query=None)["results"]) == 1


def test_the_default_tools_are_few_and_enough_to_find_read_and_follow_links(workspace):
    workspace.write("heron.md", "# Heron\n\nIt wades in the [[marsh]].\n")
    workspace.write("marsh.md", "# Marsh\n\nWet ground.\n")
    workspace.build()
    with stdio("-m", "fieldvault", "mcp") as client:
        tools = client.tools().values()
        listed = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]
        assert len(json.dumps({"tools": listed})) < 8000
        assert all(tool.annotations.read_only_hint for tool in tools)
        [hit] = client.answer("vault_find", query="wades")["results"]
        assert "[[marsh]]" in client.answer("read_context", reference=hit["reference"])["content"]
        assert "marsh" in json.dumps(client.answer("vault_related", id="heron"))
        assert "Wet ground" in client.answer("vault_read", id="marsh")["content"]


def test_larger_sets_and_writing_are_asked_for(workspace):
    workspace.write("a.md", "# A\n")
    workspace.build()
    chosen = ("--tools", "history,vault_find", "--allow-write")
    with stdio("-m", "fieldvault", "mcp", *chosen) as client:
        writing = {operation.tool.name for operation in toolsets.writing()}
        assert client.tools().keys() == {"search_history", "history_stats", "vault_find", *writing}
    refused = workspace.run("mcp", "--allow-write", env={"VAULT_READONLY": "1"}, status=1)
    assert "VAULT_READONLY" in refused.stderr


def test_every_schema_is_flat(monkeypatch):
    monkeypatch.setenv("VAULT_ALLOW_ADMIN", "1")
    operations = [*toolsets.reading(["all"]), *toolsets.writing(), *toolsets.administering()]
    assert len({operation.tool.name for operation in operations}) == len(operations) > 30
    for operation in operations:
        schema = declaration(operation.tool)["inputSchema"]
        assert schema["type"] == "object"
        assert not any(word in json.dumps(schema) for word in ("$ref", "anyOf", "oneOf", "allOf"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_ends_a_server_that_is_waiting_for_input(workspace):
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, *COMMAND_VAULT], stdin=pipe, stdout=pipe) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        assert json.loads(server.stdout.readline())["id"] == 1
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == -signal.SIGINT


UNRULY_SERVER = """
    import threading
    from fieldvault.schemas.settings import load_settings
    from fieldvault.schemas.tools.tool import Tool
    from fieldvault.serve.mcp.server import Profile
    from fieldvault.serve.mcp.stdio import serve_stdio
    from fieldvault.serve.tools.operation import Operation
    from fieldvault.serve.snapshot.reader import Vault

    released = threading.Event()
    operations = [
        Operation(Tool("build", "", profile="write"), lambda _: [released.wait(60)]),
        Operation(Tool("release", ""), lambda _: [released.set(), print("noise")]),
        Operation(Tool("crash", ""), lambda _: 1 / 0),
        Operation(Tool("never_ready", ""), lambda _: []),
    ]
    def prepare(tool):
        if tool.name == "never_ready":
            threading.Event().wait()
    serve_stdio(Profile("test", "0", None, operations, prepare=prepare), Vault(load_settings()))
"""


def test_slow_noisy_and_failing_tools_hold_up_nothing_and_the_server_ends_with_stdin(workspace):
    pipe = subprocess.PIPE
    program = [sys.executable, "-c", textwrap.dedent(UNRULY_SERVER)]
    server = subprocess.Popen(program, stdin=pipe, stdout=pipe, stderr=pipe, text=True)

    def send(method, id=None, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params}
        print(json.dumps(message | ({"id": id} if id else {})), file=server.stdin, flush=True)

    def receive():
        answer = json.loads(server.stdout.readline())
        return answer["id"], answer["result"]

    try:
        client = {"name": "test", "version": "0"}
        send(
            "initialize", "hello", protocolVersion="2025-06-18", capabilities={}, clientInfo=client
        )
        assert receive()[0] == "hello"
        send("notifications/initialized")
        send("tools/call", "build", name="build")
        for number in range(50):
            send("tools/call", f"stuck-{number}", name="never_ready")
        send("ping", "ping")
        assert receive()[0] == "ping"
        send("tools/call", "crash", name="crash")
        assert receive()[1]["isError"]
        send("tools/call", "release", name="release")
        assert dict([receive(), receive()])["build"]["content"][0]["text"] == "[true]"
        rest, complaints = server.communicate(timeout=60)
    finally:
        server.kill()
    assert server.returncode == 0
    assert all(json.loads(line)["jsonrpc"] for line in rest.splitlines())
    assert "noise" in complaints


def test_requests_that_are_piped_in_are_all_answered_before_the_server_ends(library):
    client = {"name": "test", "version": "0"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    search = {"name": "search_knowledge", "arguments": {"query": "quota"}}
    messages = [
        {"id": 0, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        *({"id": n, "method": "tools/call", "params": search} for n in range(1, 20)),
    ]
    sent = "".join(json.dumps({"jsonrpc": "2.0"} | message) + "\n" for message in messages)
    answers = map(
        json.loads, library.run("mcp", "--tools", "writeups", input=sent).stdout.splitlines()
    )
    assert sorted(answer["id"] for answer in answers if "result" in answer) == [*range(20)]


def test_a_server_whose_client_stops_reading_ends_quietly(workspace):
    pipe = subprocess.PIPE
    program = [sys.executable, *COMMAND_VAULT]
    with subprocess.Popen(program, stdin=pipe, stdout=pipe, stderr=pipe) as server:
        server.stdout.close()
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n' * 30)
        server.stdin.close()
        assert (server.stderr.read(), server.wait(60)) == (b"", 0)


def exchange(workspace, *messages, tools="core", env=None):
    """The replies to these messages, by id, and what went to stderr."""
    lines = (m if isinstance(m, str) else json.dumps({"jsonrpc": "2.0"} | m) for m in messages)
    done = workspace.run("mcp", "--tools", tools, input="\n".join(lines) + "\n", env=env)
    return {reply["id"]: reply for reply in map(json.loads, done.stdout.splitlines())}, done.stderr


def hello(client, spoken="2025-06-18"):
    params = {"protocolVersion": spoken, "capabilities": {}, "clientInfo": {"name": client}}
    return {"id": "hello", "method": "initialize", "params": params}


def test_the_handshake_and_the_list_load_nothing_heavy(library):
    listing = {"id": "list", "method": "tools/list"}
    replies, imports = exchange(
        library, hello("test", "1999"), listing, tools="all", env={"PYTHONPROFILEIMPORTTIME": "1"}
    )
    greeting = replies["hello"]["result"]
    assert greeting["protocolVersion"] == version.LATEST_HANDSHAKE_VERSION
    assert all(word in greeting["instructions"][:250] for word in ("vault_find", "`hypothetical`"))
    assert len(replies["list"]["result"]["tools"]) > 25
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "apsw" in loaded
    assert not loaded & {"mcp", "pydantic", "asyncio", "numpy", "onnxruntime", "luigi", "pyarrow"}


def test_every_version_that_the_sdk_speaks_is_spoken():
    assert transport.HANDSHAKE_VERSIONS == version.HANDSHAKE_PROTOCOL_VERSIONS
    assert transport.STATELESS_VERSIONS == version.MODERN_PROTOCOL_VERSIONS


@pytest.mark.parametrize("mode", ["auto", "legacy", *transport.STATELESS_VERSIONS])
def test_the_sdks_client_is_served_with_a_handshake_or_without(library, mode):
    async def converse():
        arguments = ["-m", "fieldvault", "mcp"]
        server = mcp.StdioServerParameters(command=sys.executable, args=arguments, env=os.environ)
        async with mcp.Client(mcp.stdio_client(server, errlog=sys.__stderr__), mode=mode) as client:
            assert "vault_find" in [tool.name for tool in (await client.list_tools()).tools]
            return await client.call_tool("vault_find", {"query": "nmap"})

    assert "nmap" in anyio.run(converse).structured_content["results"][0]["snippet"]


@pytest.mark.parametrize(("client", "copies"), [("codex-mcp-client", 1), ("another", 2)])
def test_a_client_that_would_show_a_result_twice_is_sent_it_once(library, client, copies):
    call = {"id": "call", "method": "tools/call", "params": {"name": "vault_stats"}}
    replies, _ = exchange(library, hello(client), {"id": "list", "method": "tools/list"}, call)
    assert json.dumps(replies["call"]).count("by_category") == copies
    assert ("outputSchema" in json.dumps(replies["list"])) == (copies == 2)


def test_a_bad_message_is_refused_and_the_next_is_answered(library):
    replies, _ = exchange(
        library,
        "{" * 100_000,
        {"id": 1, "method": "resources/list"},
        {"id": 2, "method": "tools/call", "params": {"name": "vault_stats", "arguments": 3}},
        {"id": 3, "method": "tools/call", "params": []},
        {"method": "notifications/cancelled", "params": {"requestId": []}},
        {"id": 4, "method": "ping"},
    )
    codes = {id_: reply.get("error", {}).get("code") for id_, reply in replies.items()}
    assert codes == {None: -32700, 1: -32601, 2: -32602, 3: -32602, 4: None}


def test_the_hints_say_which_tools_call_out_and_which_can_destroy():
    tools = [op.tool for op in (*toolsets.reading(["core"]), *toolsets.writing())]

    def hinted(hint):
        return {tool.name for tool in tools if declaration(tool)["annotations"][hint]}

    assert hinted("openWorldHint") == {"vault_find"}
    assert hinted("destructiveHint") == {"vault_write", "vault_replace_section", "vault_move_note"}


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        ({"tags": "sqli"}, {"tags": ["sqli"]}),
        ({"tags": '["sqli"]', "kinds": "command"}, {"tags": ["sqli"], "kinds": ["command"]}),
        ({"rerank": "false", "include_deprecated": "True"}, {"include_deprecated": True}),
        ({"tags": "", "limit": "2"}, {"limit": 2}),
    ],
)
def test_an_argument_is_taken_as_it_was_meant(ask, sent, meant):
    expected = ask("vault_find", **{"query": "nmap"} | meant)["results"]
    assert ask("vault_find", **{"query": "nmap"} | sent)["results"] == expected != []


def test_a_note_is_read_by_a_hits_path_in_sections_or_within_a_budget(workspace):
    text = (
        "Lead.\n\n# Kiln\n\n## Firing\n\nSlowly.\n\n### Cones\n\nSix.\n\n## Cooling\n\nOvernight.\n"
    )
    workspace.write("clay/My kiln.md", text)
    workspace.build()
    ask = asker(workspace)
    [hit] = ask("vault_find", query="slowly")["results"]
    assert ask("vault_read", id=hit["path"])["content"] == text
    firing = ask("vault_read", path=f"{hit['path']}:{hit['line']}", section=hit["section"])
    assert firing["content"] == "## Firing\n\nSlowly.\n\n### Cones\n\nSix.\n"
    assert ask("vault_read", id=hit["path"], section="introduction")["content"] == "Lead.\n"
    first = ask("vault_read", id=hit["path"], maxChars=30)
    assert (first["truncated"], first["sections"]) == (True, ["Kiln", "Firing", "Cones", "Cooling"])
    rest = ask("vault_read", id=hit["path"], offset=first["nextOffset"])
    assert first["content"] + rest["content"] == text
    with pytest.raises(NotFound, match="It has: Kiln; Firing"):
        ask("vault_read", id=hit["path"], section="Glaze")
