import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldvault.core.errors import BadInput
from fieldvault.schemas.catalogue import Catalogue
from fieldvault.serve.search.explain import explain, parts_of

CATALOGUE = Catalogue()


def test_the_catalogue_is_broad_and_every_row_is_well_formed():
    assert len(CATALOGUE.purposes) >= 1200 and all(CATALOGUE.purposes.values())
    options = {
        (option.after, option.meaning)
        for name in CATALOGUE.purposes
        for spelt in CATALOGUE.options(name).values()
        for option in spelt
    }
    assert len(options) >= 6000
    assert all("" not in CATALOGUE.options(name) for name in CATALOGUE.purposes)


@pytest.mark.parametrize(
    ("command", "words", "meaning"),
    [
        ("sudo -u bob /usr/bin/tar xzf a.tgz", "-u bob", "this user"),
        ("sudo -u bob /usr/bin/tar xzf a.tgz", "-f a.tgz", "archive file"),
        ("cat a | grep -rn x", "-n", "line numbers"),
        ("find . -type d", "-type d", "folders"),
        ("nmap -p80 host", "-p80", "ports"),
        ("ps aux --sort=-%mem", "--sort=-%mem", "memory"),
        ("dd if=a of=b", "of=b", "write to"),
        ("git remote add o url", "add", "remote repository"),
        ("ip link set eth0 up", "up", "bring an interface up"),
        ("podman run --rm image", "--rm", "delete the container"),
        ("python3 -m venv env", "-m venv", "virtual environment"),
        ("cmd /c net user bob /ADD", "/ADD", "create a user"),
        ("bash -c 'df -h'", "df", "disk space"),
        ("echo x >> ~/.ssh/authorized_keys", ">> ~/.ssh/authorized_keys", "public keys"),
    ],
)
def test_a_word_is_explained_in_its_place(command, words, meaning):
    assert meaning in {part.words: part.meaning for part in parts_of(command, CATALOGUE)}[words]


@pytest.mark.parametrize(
    ("command", "word"), [("docker exec web ps", "ps"), ("ls -frobnicate", "-frobnicate")]
)
def test_a_word_that_only_looks_like_an_option_is_left_unexplained(command, word):
    assert (word, "") in [part[:2] for part in explain(None, command)]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"-=:'\"<>|( \n\\", "tar ", "sh -c ", "python ", "-m", "x"])))
def test_any_text_is_explained_in_its_own_words(pieces):
    for part in parts_of("".join(pieces), CATALOGUE):
        assert set(part.words) <= {*"".join(pieces), " ", "-", "&"}


@pytest.mark.parametrize("gap", ["\t", "    "])
def test_a_users_rows_reach_the_snapshot(workspace, gap):
    rows = "# Ours\nshipit, si\tdeploy\troll out a release\n\t-n, --dry-run\tonly rehearse\n"
    rows += "ls\tmisc\tlook around\n\t-Z\tour own flag\n"
    file = workspace.folder / "ours.tsv"
    file.write_text(rows.replace("\t", gap), encoding="utf-8-sig", newline="\r\n")
    workspace.configure(f"[index]\ntables = ['{file}']\n")
    workspace.write("a.md", "```\nsi -n web\n```\n")
    workspace.build()
    meanings = [part.meaning for part in explain(workspace.vault.snapshot(), "si -n; ls -Za")]
    assert meanings[:4] == ["roll out a release", "only rehearse", "look around", "our own flag"]
    assert "hidden" in meanings[4]
    file.write_text("shipit\tdeploy\tok\n-n only rehearse\n")
    with pytest.raises(BadInput, match=r"ours\.tsv.*line 2"):
        workspace.build()
