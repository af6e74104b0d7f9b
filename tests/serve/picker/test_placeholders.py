import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldvault.core.shell.templates import history_template_of as history_template
from fieldvault.core.shell.templates import template_of
from fieldvault.serve.picker.last_values import KEPT_PER_NAME, last_values, remember
from fieldvault.serve.picker.placeholders import MAX_BLANKS, MAX_CHARACTERS, blanks_of, filled
from tests.serve.picker.terminal import SHELLS, words_in


def asked(text):
    return [(blank.label, blank.original) for blank in blanks_of(text, template_of(text))]


def answered(text, **answers):
    return filled(text, blanks_of(text, template_of(text)), answers, quote=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "nc 10.10.11.5 -s 10.10.14.2 -p 80 # 10.10.11.5",
            [("TARGET_IP", "10.10.11.5"), ("TARGET_IP 2", "10.10.14.2"), ("PORT", "80")],
        ),
        ("curl dev.box.htb/{PAGE}", [("TARGET", "box.htb"), ("PAGE", None)]),
        ("ssh <user>@<target-ip>", [("USER", None), ("TARGET_IP", None)]),
        ("login {REDACTED} {REDACTED}", [("REDACTED", None), ("REDACTED 2", None)]),
        ("echo ${HOME} %{CODE} {a,b} '<script>' | xargs -I{} cat <in >out", []),
        ("echo <em>hi</em>", []),
        ("tar xf <backup.tar> -C <path/to/dir>", [("BACKUP_TAR", None), ("PATH_TO_DIR", None)]),
        ("nc -l <port=8080> <target ip>", [("PORT", "8080"), ("TARGET_IP", None)]),
        ('git commit -m "<message>" && head -<n>', [("MESSAGE", None), ("N", None)]),
        ("grep -P '(?P<year>1)(?<day>2)' && curl -d '<img src=x>'", []),
        ("ssh -L 0.0.0.0:80:127.0.0.1:80 10.0.0.1 route 255.255.255.0", [("IP", "10.0.0.1")]),
    ],
)
def test_what_is_asked_for(text, expected):
    assert asked(text) == expected


def test_the_limits_leave_the_rest_as_written():
    assert len(asked(" ".join(f"10.0.0.{n}" for n in range(50)))) == MAX_BLANKS
    assert asked("ping 10.0.0.1 " + "x" * MAX_CHARACTERS) == []


def test_no_answer_leaves_the_blank_and_a_variable_stays_one():
    assert answered("ssh {USER}@10.0.0.1", USER="", IP="$IP") == "ssh {USER}@$IP"
    assert answered("cat {FILE}", FILE="~/a b") == "cat ~/a\\ b"
    assert answered("login {TOKEN}", TOKEN="$abc") == "login \\$abc"


def test_a_here_document_takes_a_value_as_typed():
    text = "cat <<EOF\nit's {NAME}\nEOF\necho {NAME}"
    assert answered(text, NAME="a b").startswith("cat <<EOF\nit's a b\nEOF\n")
    assert answered(text, NAME="a b").endswith("echo a\\ b")


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("value", ["a b;c", 'it\'s "$(id)" `id` !x \\', "~*é{a,b}#&|<(", "=ls"])
def test_a_value_stays_text_in_any_quotes(shell, value):
    command = answered("""printf '%s\\0' {XX} "it's {XX}" 'a "{XX}'""", XX=value)
    assert words_in(shell, command) == [value, f"it's {value}", f'a "{value}']


PIECES = ["10.10.1.2", "1.2.3.4", "a.htb", " -p 80", "/tmp/x", "/home/", "{IP}", "{TOKEN}", "<ab>"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, *" .-'\"\\\n{}a"])).map("".join))
def test_taking_every_original_gives_the_command_back(text):
    for template in (template_of(text), history_template(text)):
        blanks = blanks_of(text, template)
        originals = {blank.label: blank.original or "" for blank in blanks}
        assert filled(text, blanks, originals, quote=True) == text


def test_the_latest_values_come_first_and_old_ones_drop_out(workspace):
    for port in [*range(20), 15]:
        remember(workspace.settings, {"PORT": str(port)}, f"nc -l {port}")
    ports = last_values(workspace.settings.store)["PORT"]
    assert ports[:3] == ["15", "19", "18"]
    assert len(ports) == KEPT_PER_NAME


def test_secrets_are_not_remembered(workspace):
    token, password = "ghp_" + "aB3dE6gH9" * 4, "Tr0ub" + "4dor9x"
    answers = {
        "IP": "10.0.0.1",
        "PW": "plainword",
        "REDACTED": "otherword",
        "FILE": token,
        "URL": f"https://bob:{password}@example.org/",
        "USER": password,
    }
    command = f"sshpass -p {password} ssh " + " ".join(answers.values())
    remember(workspace.settings, answers, command)
    assert last_values(workspace.settings.store) == {"IP": ["10.0.0.1"]}


def test_damaged_memory_starts_afresh(workspace):
    (workspace.store / "state").mkdir(parents=True)
    (workspace.store / "state" / "placeholders.json").write_text("{")
    remember(workspace.settings, {"PORT": "80"}, "nc -l 80")
    assert last_values(workspace.settings.store) == {"PORT": ["80"]}
