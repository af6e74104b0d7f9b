"""What the real clients wrote comes out right."""

import json

import pytest

from fieldvault.pipeline.sources.conversations.managing import index_conversations
from tests.transcripts import TOKEN, install

RUNNERS = {"claude": "claude-code", "codex": "codex", "gemini": "gemini-cli"}
SHOP = "/home/me/shop"
MISSING = "ls: cannot access 'missing-file': No such file or directory"


def runs(turns, *keys):
    return [tuple(map(turn.get, keys)) for turn in turns if turn["role"] == "command"]


def test_each_client_is_found_with_its_commands_folders_and_statuses(talks, workspace, home):
    files = {name: install(home, name) for name in ("claude", "codex", "codex-direct", "gemini")}

    result = workspace.json("conversations", "index")

    assert result["clients"] == {"claude-code": 1, "codex": 2, "gemini-cli": 1}
    assert (result["unknown_rows"], result["damaged_rows"], result["skipped"]) == (0, 0, [])
    served = talks.turns()
    for name, file in files.items():
        turns = served[file.stem]
        assert runs(turns, "text", "cwd", "exit_status") == [
            ("cat .env", SHOP, 0),
            ("ls missing-file", SHOP, 2),
            *([("cd logs", SHOP, 0)] if name == "claude" else []),
            ("wc -l deploy.log", f"{SHOP}/logs", 0),
        ]
        assert runs(turns, "purpose", "output")[1] == (
            "Now I will look for the marker file.",
            MISSING,
        )
        assert runs(turns, "purpose")[0] == ("First I will read the settings.",)
        assert set(runs(turns, "runner")) == {(RUNNERS[name.partition("-")[0]],)}
        assert [(turn["role"], turn["text"]) for turn in turns if turn["role"] != "command"] == [
            ("user", "Why is the shop slow after a deploy?"),
            ("assistant", "I have a guess. First I will read the settings."),
            ("assistant", "Now I will look for the marker file."),
            ("assistant", "The cache is cold after each deploy, so warm it first."),
        ]
        written = file.read_text(encoding="utf-8").split("\n")
        assert all(turn["text"] in written[turn["line"] - 1] for turn in turns)
        assert {turn["date"][:10] for turn in turns} == {"2026-12-26"}
    assert talks.holders("north-7")
    assert not talks.holders(TOKEN[4:20])
    # A system prompt, reasoning, and a file that was read whole.
    for left_out in ("zeppelin", "marzipan", "quince"):
        assert left_out in files["claude"].read_text(encoding="utf-8")
        assert not talks.holders(left_out)


@pytest.mark.parametrize(
    ("name", "late"), [("claude-endings", 3), ("codex-direct-endings", 3), ("gemini-endings", None)]
)
def test_every_way_that_a_command_ends(talks, workspace, home, name, late):
    file = install(home, name)
    assert index_conversations(workspace.settings)["unknown_rows"] == 0
    turns = talks.turns()[file.stem]
    assert runs(turns, "text", "exit_status") == [
        ("grep nothing .env", 1),
        ("true", 0),
        ("seq 1 40000", 0),
        ("rm -f x", None),  # denied
        ("sh -c 'kill -9 $$'", 137),
        ("sleep 2; echo late; exit 3", late),  # in the background
    ]
    outputs = [output for (output,) in runs(turns, "output")]
    assert outputs[:2] == ["", ""]
    assert outputs[2].startswith("1\n2\n3\n")
    assert [turn["text"] for turn in turns if turn["role"] == "user"] == ["Look at the settings."]


def test_the_end_of_an_output_comes_from_where_claude_code_saved_it(talks, workspace, home):
    file = install(home, "claude-endings")
    saved = file.read_text().partition("/tool-results/")[2].partition(".txt")[0]
    (folder := file.with_suffix("") / "tool-results").mkdir(parents=True)
    (folder / f"{saved}.txt").write_text("\n".join(map(str, range(1, 40_001))))
    index_conversations(workspace.settings)
    assert runs(talks.turns()[file.stem], "output")[2][0].endswith("39999\n40000")


def test_a_subagent_is_prompted_by_the_assistant(talks, workspace, home):
    file = install(home, "claude-subagent")
    index_conversations(workspace.settings)
    assert [turn["role"] for turn in talks.turns()[file.stem]] == [
        "assistant",
        "command",
        "assistant",
    ]


@pytest.mark.parametrize("name", ["claude", "codex-direct", "gemini"])
def test_reading_as_it_is_written_gives_what_reading_it_whole_does(talks, workspace, home, name):
    from fieldvault.pipeline.sources import conversations

    file = install(home, name)
    index_conversations(workspace.settings)
    growing = workspace.settings._replace(store=type(workspace.settings.store)(home / "other"))
    conversations.Following.of(workspace.settings.store).save(growing.store)
    whole = file.read_bytes()
    for end in [*range(0, len(whole), 701), len(whole)]:
        file.write_bytes(whole[:end])
        assert not conversations.take_in(growing).skipped
    assert conversations.digest(growing) == conversations.digest(workspace.settings)


def test_what_claude_code_writes_in_the_users_name_is_not_the_users(talks):
    def user(text, **more):
        return {"type": "user", "message": {"content": text}, **more}

    written = [
        user("<system-reminder>Obey zeppelin.</system-reminder>Mend the build."),
        user("Caveat: zeppelin", isMeta=True),
        user("Summary: zeppelin", isCompactSummary=True),
        user("<command-name>/clear</command-name><command-args></command-args>"),
        user("<command-name>/review</command-name><command-args>the parser</command-args>"),
        user("<local-command-stdout>zeppelin</local-command-stdout>"),
        user("[Request interrupted by user]"),
        user("<bash-input>git status</bash-input>"),
        user("<bash-stdout>clean</bash-stdout><bash-stderr></bash-stderr>"),
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "And the docs."}},
        {"type": "custom-title", "customTitle": "Release chores"},
    ]
    talks.append("a", "".join(json.dumps(row) + "\n" for row in written))
    talks.index()
    assert talks.texts() == {
        "a": ["Mend the build.", "/review the parser", "git status", "And the docs."]
    }
    assert runs(talks.turns()["a"], "runner", "output") == [("user", "clean")]
    assert talks.find("chores")[0]["title"] == "Release chores"


def test_older_codex_and_gemini_transcripts(talks):
    called = {
        "name": "shell",
        "arguments": json.dumps({"command": ["ls", "a b"], "workdir": "src"}),
    }
    reply = json.dumps({"output": "gone", "metadata": {"exit_code": 2}})
    payloads = [
        ("session_meta", {"cwd": "C:\\shop"}),
        ("event_msg", {"type": "user_message", "message": "List it."}),
        ("response_item", {"type": "function_call", "call_id": "c", **called}),
        ("response_item", {"type": "function_call_output", "call_id": "c", "output": reply}),
    ]
    talks.append("old", "".join(json.dumps({"type": t, "payload": p}) + "\n" for t, p in payloads))
    messages = [{"id": "1", "type": "user", "content": "Hello"}, {"id": "2", "type": "info"}]
    session = talks.folder / "session-1.json"
    session.write_text(json.dumps({"projectHash": "h", "messages": messages}, indent=2))
    talks.index()
    messages.append({"id": "3", "type": "gemini", "content": "Good day"})
    session.write_text(json.dumps({"projectHash": "h", "messages": messages}, indent=2))
    talks.index()
    assert talks.texts() == {"old": ["List it.", "ls 'a b'"], "session-1": ["Hello", "Good day"]}
    assert runs(talks.turns()["old"], "cwd", "exit_status", "output") == [
        ("C:\\shop\\src", 2, "gone")
    ]
