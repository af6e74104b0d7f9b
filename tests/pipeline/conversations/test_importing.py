"""Following transcripts: only the new end is read, bad input costs itself, secrets stay out."""

import json
import os
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldvault.core.errors import BadInput
from fieldvault.pipeline.build import build
from fieldvault.pipeline.load.conversations import PASSAGE_CHARACTERS, passages
from fieldvault.pipeline.sources.conversations import transcript
from fieldvault.pipeline.sources.conversations.clients import CLIENTS
from fieldvault.pipeline.sources.conversations.clients.events import Unknown
from fieldvault.pipeline.sources.conversations.managing import index_conversations
from tests.transcripts import FIXTURES, TOKEN, install, lines

PASSWORD = "tr0ub" + "4dor-Xq9"


def test_nothing_is_read_until_the_user_opts_in(talks, workspace, home):
    install(home, "claude")
    workspace.write("a.md", "# A\n\nA note.\n")
    workspace.build()
    assert talks.turns() == {}
    index_conversations(workspace.settings)
    install(home, "gemini")
    workspace.build()
    assert len(talks.turns()) == 2
    assert not workspace.build().report["promoted"]


def test_a_build_reads_only_the_new_end(talks, workspace, monkeypatch):
    talks.add("a", "First question", "First answer")
    talks.add("b", "Another")
    talks.index()
    talks.add("a", "Second question")
    parsed, real = [], transcript._parsed
    monkeypatch.setattr(transcript, "_parsed", lambda line: parsed.append(line) or real(line))
    build(workspace.settings)
    assert len(parsed) == 1
    assert [(turn["line"], turn["text"]) for turn in talks.turns()["a"]][-1] == (
        3,
        "Second question",
    )


def test_an_incremental_build_answers_as_a_full_one(talks, workspace):
    talks.add("a", "Rotate the logs", "Use logrotate", ("logrotate -f x", "error: x", 1))
    talks.add("b", "Where are the logs?", "Under var")
    talks.index()
    talks.add("a", "And compress the logs", "Add compress")
    build(workspace.settings)
    incremental = talks.find("compress logs"), workspace.vault.snapshot().revision
    build(workspace.settings, rebuild=True)
    assert (talks.find("compress logs"), workspace.vault.snapshot().revision) == incremental
    assert len(incremental[0]) == 4


def test_a_notes_edit_shares_the_conversations_file(talks, workspace):
    talks.add("a", "Hello there")
    talks.index()
    before = workspace.vault.snapshot().folder
    workspace.write("a.md", "# A\n\nA note.\n")
    workspace.build()
    after = workspace.vault.snapshot().folder
    assert before != after
    assert (before / "conversations.db").samefile(after / "conversations.db")


def test_conversations_outlive_their_transcripts_and_follow_a_move(talks, workspace):
    gone, moved, cut = (
        talks.add(name, f"About {name}", "Noted") for name in ("gone", "moved", "cut")
    )
    talks.index()
    before = talks.texts()
    gone.unlink()
    (talks.folder / "archive").mkdir()
    moved.rename(talks.folder / "archive" / moved.name)
    cut.write_text(cut.read_text().splitlines(keepends=True)[0])
    build(workspace.settings, rebuild=True)
    assert talks.texts() == before
    assert talks.find("moved")[0]["path"] == str(talks.folder / "archive" / moved.name)


def test_a_transcript_that_is_replaced_adds_a_conversation(talks):
    talks.add("a", "The first subject")
    talks.index()
    (talks.folder / "a.jsonl").write_text(lines("A different and much longer subject", "Yes"))
    assert talks.index()["conversations"] == 2


def test_a_half_written_last_line_waits(talks, workspace):
    whole = lines("Question", "A wörd in answer").replace("\\u00f6", "ö").encode()
    half = whole.index("ö".encode()) + 1
    talks.append("a", whole[:half])
    result = talks.index()
    assert (result["unfinished_lines"], result["damaged_rows"]) == (1, 0)
    assert talks.texts() == {"a": ["Question"]}
    for rest in (whole[half:-1], b"\n"):
        talks.append("a", rest)
        build(workspace.settings)
        assert talks.texts() == {"a": ["Question", "A wörd in answer"]}


def test_bad_rows_are_counted_and_bad_files_cost_only_themselves(talks, monkeypatch):
    monkeypatch.setattr(transcript, "MAX_ROW_BYTES", 300_000)
    unknown = '{"type": "hologram"}\n{"type": "user", "message": 7}\n'
    damaged = f'{{"type": "us\n[1]\n{"[" * 200_000}\n{lines("x" * 700_000)}'
    talks.append("mixed", unknown + lines("Before") + damaged + "\n" + lines("After"))
    talks.append("binary", b"\0\xff" * 1000)
    talks.append("wide", lines("Hello").encode("utf-16"))
    talks.append("other", '{"level": "info"}\n' * 2000)
    talks.append("empty", "")
    os.mkfifo(talks.folder / "pipe.jsonl")
    result = talks.index()
    assert (result["unknown_rows"], result["damaged_rows"]) == (2, 4)
    assert [(turn["line"], turn["text"]) for turn in talks.turns()["mixed"]] == [
        (3, "Before"),
        (9, "After"),
    ]
    reasons = {os.path.basename(one["path"]): one["reason"] for one in result["skipped"]}
    assert reasons.keys() == {"binary.jsonl", "wide.jsonl", "other.jsonl", "pipe.jsonl"}
    assert "UTF-16" in reasons["wide.jsonl"]
    assert "not a transcript" in reasons["other.jsonl"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.rstrip(),
        lambda data: data + b"\n\n",
    ],
    ids=["bom", "crlf", "no-last-break", "blank-lines"],
)
def test_a_file_as_editors_save_it_reads_the_same(talks, saved):
    data = lines("Question", "Answer", ("make", "ok", 0)).encode()
    talks.append("clean", data)
    talks.append("saved", saved(data))
    assert talks.index()["damaged_rows"] == 0
    assert talks.texts()["saved"] == talks.texts()["clean"] == ["Question", "Answer", "make"]


def test_odd_characters_and_times_are_no_obstacle(talks):
    row = {
        "type": "user",
        "message": {"content": "a\ud83d \0b \x1b[31mred\x1b[0m"},
        "cwd": "/\udcff",
    }
    for name, time in (("a", "yesterday"), ("b", "9999-12-31T23:59:59-23:00"), ("c", "0001-01-01")):
        talks.append(name, json.dumps(row | {"timestamp": time}) + "\n")
    talks.index()
    assert talks.texts() == {name: ["a b red"] for name in "abc"}
    assert talks.find("red in May")[0]["date"] is None


def test_naming_what_is_no_transcript_is_an_error_and_follows_nothing(talks, workspace):
    with pytest.raises(BadInput, match=r"No transcript was found in .*projects"):
        index_conversations(workspace.settings)
    with pytest.raises(BadInput, match="does not exist"):
        index_conversations(workspace.settings, [talks.folder / "absent"])
    note = workspace.write("a.md", "# A note\n")
    for _ in range(2):
        with pytest.raises(BadInput, match=r"a\.md cannot be read: it is not a transcript"):
            index_conversations(workspace.settings, [note])
    assert not talks.holders(str(note))


def _mutated(row, data):
    """The row with one value, at any depth, replaced by one of another type."""
    if not isinstance(row, dict | list) or not row or data.draw(st.integers(0, 5)) == 0:
        return data.draw(st.sampled_from([None, 7, True, "", "x", [], [3], {}, {"a": []}]))
    key = data.draw(st.sampled_from([*row] if isinstance(row, dict) else range(len(row))))
    changed = row.copy()
    changed[key] = _mutated(row[key], data)
    return changed


ROWS = [
    row
    for file in sorted(FIXTURES.glob("*.jsonl"))
    for row in map(json.loads, file.read_bytes().splitlines())
    if row.get("type") in ("user", "assistant", "gemini", "event_msg", "response_item")
]


@settings(max_examples=500, deadline=None)
@given(st.data())
def test_a_row_of_any_shape_is_read_or_unknown(data):
    row = _mutated(data.draw(st.sampled_from(ROWS)), data)
    for client in CLIENTS.values() if isinstance(row, dict) else ():
        assert client.recognises(row) in (True, False)
        try:
            events = [*client.events(row)]
        except (Unknown, ValueError):
            continue
        assert all(isinstance(value, str | int | None) for event in events for value in event)


@given(st.lists(st.sampled_from(["word ", "End. ", "\n", "\n\n", "x" * 400, "字"]), max_size=400))
def test_passages_are_short_and_lose_nothing(pieces):
    parts = [*passages(text := "".join(pieces))]
    assert "".join(parts) == text
    assert max(map(len, parts)) <= PASSAGE_CHARACTERS


def test_secrets_are_masked_wherever_they_stand(talks):
    body = [
        f"{number:04}" + "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us"
        for number in range(50)
    ]
    key = "\n".join(["-----BEGIN " + "PRIVATE KEY-----", *body, "-----END " + "PRIVATE KEY-----"])
    filler = "an ordinary line of a log\n" * 2000
    talks.add(
        "a",
        f"{'word ' * 12}{TOKEN} is my token",  # the title would be cut inside it
        f"I will log in with {PASSWORD} now.",  # only the output below says what this is
        (f"curl -H 'Authorization: Bearer {TOKEN}' x", f"{TOKEN[:10]}\x1b[0m{TOKEN[10:]}", 0),
        ("cat .env", f"DB_PASSWORD={PASSWORD}", 0),
        ("cat a b", f"{key}\n{filler}{key}", 0),
        ("cat c", f"{'x' * 470} {TOKEN}\n{filler}", 0),
        cwd=f"/tmp/{TOKEN}",
    )
    talks.index()
    for secret in (TOKEN[4:10], TOKEN[-12:], PASSWORD, body[0][8:40]):
        assert not talks.holders(secret)
    assert talks.texts()["a"][1] == "I will log in with {REDACTED} now."


def test_output_keeps_its_start_and_end_and_our_own_results_stay_out(talks):
    log = "\n".join(["began", *(f"step {number}" for number in range(5000)), "ended"])
    handed = 'psql "$(vaultmcp get DB)"'
    talks.add("a", ("make", log, 0), ("cd x && vault find kiwi", "mango", 0), (handed, "3 rows", 0))
    talks.index()
    long, ours, other = (turn["output"] for turn in talks.turns()["a"])
    assert (
        long.startswith("began\nstep 0\n")
        and long.endswith("step 4999\nended")
        and len(long) < 1600
    )
    assert (ours, other) == ("", "3 rows")


def test_stored_values_are_hidden_once_the_secrets_store_is_unlocked(talks, workspace, monkeypatch):
    value, key = "plum" + " orchard lantern", {"VAULTMCP_KEY": "a made-up passphrase"}
    workspace.run("secret", "set", "DOOR", input=value, env=key)
    talks.add("early", f"The words are {value}, remember them")
    locked = workspace.run("conversations", "index", talks.folder)
    assert "locked" in locked.stderr and "not hidden" in locked.stderr
    assert talks.holders(value)

    monkeypatch.setenv(*key.popitem())
    talks.add("late", f"Again: {value}")
    result = talks.index()
    assert result["notice"] is None and result["snapshots_deleted"]
    assert talks.texts()["late"] == ["Again: [vault:DOOR]"]
    assert not talks.holders("orchard")


def test_a_users_new_rule_applies_to_what_is_kept_and_can_be_taken_back(talks, workspace):
    talks.add("a", "The badge is ZX-4471-QQ")
    talks.index()
    shutil.rmtree(talks.folder)
    workspace.configure('[[redaction.rules]]\nname = "badge"\npattern = "ZX-\\\\d+-QQ"\n')
    build(workspace.settings)
    assert talks.texts() == {"a": ["The badge is {REDACTED}"]}
    workspace.configure("")
    build(workspace.settings)
    assert talks.texts() == {"a": ["The badge is ZX-4471-QQ"]}


def test_an_upgrade_masks_kept_text_for_good(talks, workspace, monkeypatch):
    from fieldvault.pipeline.sources.conversations import kept

    talks.add("a", "The token is here")
    talks.index()
    with kept.opened(workspace.settings.store) as old:  # as a release with fewer rules left it
        old.db.execute("UPDATE turns SET text = ?", (f"The token is {TOKEN}",))
        old.note("rules", "older")
    build(workspace.settings, rebuild=True)
    assert "conversations.db" not in talks.holders(TOKEN)
    assert TOKEN not in talks.texts()["a"][0]


@pytest.mark.parametrize("damage", [b"", b"garbage" * 1000, None])
def test_lost_kept_conversations_are_restored_from_the_snapshot(talks, workspace, damage):
    long = "A sentence of some length. " * 80
    gone = talks.add("gone", long, "I will build it.", ("make", "no rule", 2))
    talks.add("live", "Still going", ("true", "", 0))
    talks.index()
    before = talks.turns()
    gone.unlink()
    file = workspace.settings.store.kept / "conversations.db"
    file.unlink() if damage is None else file.write_bytes(damage)
    build(workspace.settings, rebuild=True)
    assert talks.turns() == before
