import pytest

from fieldvault.core.shell.lexer import left_open, tokens
from fieldvault.core.shell.programs import invocations


@pytest.mark.parametrize(
    ("text", "mark"),
    [
        ("echo 'a", "'"),
        ("echo \"it's", '"'),
        ("echo 'a\"' \\' # it's", ""),
        ('sort > "my ', '"'),
        ("cat <<EOF\nit's\n", "<<"),
        ("cat <<'EOF'\nit's\nEOF\necho \"", '"'),
    ],
)
def test_what_is_left_open(text, mark):
    assert left_open(text) == mark


def test_tokens_keep_their_quotes_and_places():
    text = "a 'b c' 2>&1 <host> | d # e"
    found = list(tokens(text))
    assert [token.text for token in found] == ["a", "'b c'", "2>&1", "<host>", "|", "d", "# e"]
    assert all(text.startswith(token.text, token.start) for token in found)


def test_each_program_has_its_own_arguments():
    chains = invocations("sudo -u <user> /bin/python3 -m http.server 80 > 'a b' | tee -a log")
    assert [[(run.name, *run.arguments) for run in chain] for chain in chains] == [
        [("sudo", "-u", "<user>"), ("python3", "-m"), ("http.server", "80")],
        [("tee", "-a", "log")],
    ]
