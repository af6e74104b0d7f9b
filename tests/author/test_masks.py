"""An assistant reads masks, and the file holds secrets."""

import json
from contextlib import suppress
from itertools import permutations

import pytest

from fieldvault.author.edit.masks import MaskedText
from fieldvault.core.edits import Edit
from fieldvault.core.errors import BadInput, NotFound
from fieldvault.guard.detect import Detector

ALPHA, BETA = "Hunter2-" + "Zebra9", "Tr0ub4" + "dor-77x"
KEY_LINES = [f"MIIEow{'IBAAKCAQEA7x' * 4}{digit * 10}" for digit in "123"]
KEY = "\n".join(
    ["-----BEGIN RSA " + "PRIVATE KEY-----", *KEY_LINES, "-----END RSA PRIVATE KEY-----"]
)
A = f"## Alpha\n\nmysql -u app -p{ALPHA} shop\n\n"
B = f"## Beta\n\nmysql -u app -p{BETA} shop\n\n"
NOTE = f"---\npassword: {BETA}\n---\n# Hosts\n\nIntro.\n\n{A}{B}## Key\n\n{KEY}\n"
shown = Detector().redact


@pytest.fixture
def hosts(notebook):
    assert not any(secret in shown(NOTE) for secret in (ALPHA, BETA, *KEY_LINES))
    notebook.write("hosts.md", NOTE)
    return notebook


@pytest.mark.parametrize(
    "wanted",
    [
        NOTE,
        NOTE.replace("Intro.", "Edited."),
        NOTE.replace("---\n#", "title: Hosts\n---\n#"),
        NOTE.replace(A + B, B + A),
        NOTE.replace("## Alpha", "## First"),
        NOTE.replace(f"-u app -p{ALPHA} shop", f"-h db -u root -p{ALPHA} sales"),
        NOTE + "\nAfter the key.\n",
    ],
    ids=["same", "other line", "new key", "swapped", "renamed", "own line", "after"],
)
def test_a_note_read_edited_and_written_back_keeps_its_secrets(hosts, wanted):
    reply = hosts.overwrite("hosts", shown(wanted))
    assert hosts.text("hosts.md") == wanted
    assert reply["note"]["content"] == shown(wanted)
    assert not any(secret in json.dumps(reply) for secret in (ALPHA, BETA, *KEY_LINES))


@pytest.mark.parametrize(
    "spelling", [r"\{REDACTED\}", "[REDACTED]", "{redacted}", "&#123;REDACTED}", "***", "N3w-pw!7"]
)
def test_a_mask_that_comes_back_in_another_spelling_never_replaces_the_secret(notebook, spelling):
    text = f"# Db\n\npassword: {ALPHA}\n"
    notebook.write("a.md", text)
    with pytest.raises(BadInput, match="line 3 would be lost"):
        notebook.overwrite("a", f"# Db\n\npassword: {spelling}\n")
    with pytest.raises(BadInput, match="dropSecrets"):
        notebook.replace("a", ["Db"], f"password: {spelling}")
    assert notebook.text("a.md") == text


@pytest.mark.parametrize(
    "wanted",
    [NOTE.replace(A, ""), NOTE.replace(B, ""), NOTE.replace(f"password: {BETA}", "password: none")],
    ids=["its only copy", "one of two copies", "front matter"],
)
def test_a_secret_is_dropped_only_by_a_write_that_says_so(hosts, wanted):
    content = shown(wanted)
    with pytest.raises(BadInput, match="would be lost"):
        hosts.overwrite("hosts", content)
    assert hosts.text("hosts.md") == NOTE
    hosts.overwrite("hosts", content, dropSecrets=True)
    assert hosts.text("hosts.md") == wanted


def test_the_command_line_drops_a_secret_with_its_flag(hosts, cli, monkeypatch):
    monkeypatch.setenv("VAULT_DIR", str(hosts.notes))
    (text := hosts.folder / "new.txt").write_text("Retired.")
    command = ["replace", "hosts", "Hosts", "Alpha", "--file", text]
    assert "--drop-secrets" in cli(*command, status=1).err
    cli(*command, "--drop-secrets")
    assert hosts.text("hosts.md") == NOTE.replace(A, "## Alpha\n\nRetired.\n\n")


def test_a_secret_that_is_written_back_in_clear_is_not_dropped(hosts):
    hosts.overwrite("hosts", NOTE.replace("Intro.", "Edited."))
    assert hosts.text("hosts.md") == NOTE.replace("Intro.", "Edited.")


@pytest.mark.parametrize(
    "record",
    [
        "## {name}\n\npassword: {value}\n",
        "## {name}\nuser: root\npassword: {value}",
        "{name}:\n  password: {value}",
        "password: {value}\nuser: root\nhost: {name}\n",
    ],
)
@pytest.mark.parametrize("divider", ["\n", "\nAnd the other one.\n"])
def test_passwords_whose_labels_all_change_are_not_paired_by_their_order(record, divider):
    def note(*names):
        pairs = zip(names, (ALPHA, BETA), strict=True)
        return divider.join(record.format(name=name, value=value) for name, value in pairs)

    old = MaskedText(note("Prod", "Stage"), Detector())
    with pytest.raises(BadInput, match="not clear"):
        old.apply([Edit(0, len(old.shown), shown(note("Staging", "Production")))])


def test_lookalikes_keep_their_values_when_the_text_around_them_stays():
    text = f"# Db\n\npassword: {ALPHA}\npassword: {BETA}\n\npassword: {ALPHA}1\n"
    old = MaskedText(text, Detector())
    assert old.apply([Edit(0, len(old.shown), f"{old.shown}\nMore.")])[1].real == f"{text}\nMore."


def test_a_section_comes_back_with_its_own_secret(hosts):
    hosts.replace("hosts", ["Hosts", "Beta"], shown(f"Run:\n\nmysql -u app -p{BETA} shop"))
    assert hosts.text("hosts.md") == NOTE.replace("## Beta\n", "## Beta\n\nRun:\n")


def test_text_is_appended_after_a_key_and_not_inside_it(hosts):
    hosts.append("hosts", ["Hosts", "Key"], "Rotated yearly.")
    assert hosts.text("hosts.md") == NOTE + "\nRotated yearly.\n"


def test_a_key_survives_the_loss_of_its_empty_lines(notebook):
    notebook.write("a.md", f"```\n{KEY}\n```\n")
    notebook.overwrite("a", f"Key:\n\n```\n{shown(KEY).strip()}\n```\n")
    assert notebook.text("a.md") == f"Key:\n\n```\n{KEY}\n```\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (shown(NOTE.replace(A + B, f"## Only\n\nmysql -u app -p{ALPHA} shop\n\n")), "not clear"),
        (shown(NOTE.replace(B, B + A)), "not clear"),
        (shown(NOTE).replace("mysql -u app -p", "Say it aloud, ", 1), "in clear"),
        (shown(NOTE).replace("{REDACTED} shop", "{TOKEN} shop", 1), "not clear"),
    ],
    ids=["which of two", "copied", "exposed", "another mask"],
)
def test_a_mask_that_cannot_be_restored_safely_refuses_the_write(hosts, content, cause):
    with pytest.raises(BadInput, match=cause) as refusal:
        hosts.overwrite("hosts", content)
    assert hosts.text("hosts.md") == NOTE
    assert ALPHA not in str(refusal.value)


def test_a_mask_is_not_appended_as_if_it_were_the_secret(hosts):
    with pytest.raises(BadInput, match="line 24 is a redaction mask"):
        hosts.append("hosts", ["Hosts"], shown(f"mysql -u app -p{ALPHA} shop"))


def test_a_mask_that_hides_nothing_here_is_text_and_the_reply_says_so(notebook):
    assert "plain text" in notebook.create("a", "We print {REDACTED}.")["warnings"][-1]
    assert "plain text" not in notebook.overwrite("a", "We show {REDACTED}.")["warnings"][-1]
    assert notebook.text("a.md").endswith("We show {REDACTED}.\n")


def test_a_new_secret_reaches_the_file_and_no_reply_or_error(notebook):
    reply = notebook.create("a", f"# Run `mysql -u app -p{ALPHA}`")
    with pytest.raises(NotFound, match="Run") as refusal:
        notebook.append("a", ["Missing"], "Text.")
    assert ALPHA in notebook.text("a.md")
    assert ALPHA not in json.dumps(reply) + str(refusal.value)


def test_a_source_that_opted_out_of_redaction_is_edited_as_it_is(hosts):
    hosts.configure(f"[[sources]]\npath = '{hosts.notes}'\nredact = false")
    assert ALPHA in hosts.append("hosts", ["Hosts", "Alpha"], "More.")["note"]["content"]


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize(
    "record", ["host: {0}\nuser: root\npassword: {1}", "password: {1}\nuser: root\nhost: {0}"]
)
def test_lookalike_masks_never_trade_values_however_their_records_are_shuffled(record, gap):
    records = [record.format(f"db{number}", f"{ALPHA}{number}") for number in range(3)]
    note = MaskedText(gap.join(records), Detector())
    restored = 0
    for chosen in (order for size in (1, 2, 3) for order in permutations(records, size)):
        wanted = gap.join(chosen)
        with suppress(BadInput):
            assert (
                note.apply([Edit(0, len(note.shown), shown(wanted))], drop_secrets=True)[1].real
                == wanted
            )
            restored += 1
    assert restored == 15 if gap == "\n\n" else restored >= 1  # paragraphs tell records apart


def test_secrets_that_only_show_once_others_are_masked_come_back_too(notebook):
    chain = "".join(f"dapi{number:032x}" for number in range(3**80, 3**80 + 12))
    text = f"Old.\n\n{chain} and {{TOKEN}} mysql -u app -p{ALPHA}\n"
    assert len(list(Detector().passes(text))) > 1
    notebook.write("a.md", text)
    notebook.overwrite("a", shown(text).replace("Old.", "New."))
    assert notebook.text("a.md") == text.replace("Old.", "New.")


def test_a_secret_that_only_parsing_finds_survives_being_written_back(indexed):
    note = "<pre><b>mysql</b> -u root -p{} app</pre>\n"
    password = "Qz7" + "vLk29x"
    indexed.write("a.md", note.format(password))
    reply = indexed.overwrite("a", note.format("{REDACTED}") + "\nMore.\n")
    assert password not in str(reply)
    assert indexed.text("a.md") == note.format(password) + "\nMore.\n"
