"""What parsing lays bare is masked, in the records and in the text that they came from."""

import html
import string
from functools import partial

import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from fieldvault.guard.detect import Detector
from fieldvault.pipeline.parse.redaction import Redactor

DETECTOR = Detector()
PW = "Qz7" + "vLk29x" + "Wm4"
ONE_WORKSPACE = {"suppress_health_check": list(HealthCheck)}

# Each is a list of words, of which the last holds the secret.
LINES = [
    ["mysql", "-u", "root", "-p{}"],
    ["sshpass", "-p", "{}"],
    ["curl", "-u", "ann:{}"],
    ["export", "DB_PASSWORD={}"],
    ["cat", "a", "|", "psql", "postgres://ann:{}@db/app"],
]
WORD_MARKUP = [
    str,
    "<b>{}</b>".format,
    '<span style="color:red">{}</span>'.format,
    "\x1b[01;32m{}\x1b[0m".format,
    "**{}**".format,
    "*{}*".format,
    lambda word: f"[{word}](https://example.org)" if word.isalpha() else word,
    lambda word: f"=={word}==" if word.isalpha() else word,
    lambda word: f"{word[:-3]}<i>{word[-3:]}</i>",
    lambda word: f"&#{ord(word[0])};{html.escape(word[1:])}",
    lambda word: word.replace("-", "\\-").replace("_", "\\_").replace("|", "\\|"),
]
LAYOUTS = [
    "<pre>{}</pre>",
    "<pre><code>$ {}<br>done</code></pre>",
    "```\n$ {}\n```",
    "# {}\n\ntext",
    "Then {} again:\n```\nuptime -p\n```",
    "I ran `{}` to get in.",
    "| a | b |\n|-|-|\n| log in | `{}` |",
    "!!! note\n    {}",
    "---\ndescription: |\n  {}\n---\n",
]


def wrapped_lines(secret):
    def wrap(words, markup, space, layout):
        marked = (mark(word.format(secret)) for word, mark in zip(words, markup, strict=False))
        return layout.format(space.join(marked))

    return st.builds(
        wrap,
        st.sampled_from(LINES),
        st.lists(st.sampled_from(WORD_MARKUP), min_size=5, max_size=5),
        st.sampled_from([" ", "&nbsp;", "&#x20;"]),
        st.sampled_from(LAYOUTS),
    )


def gives_away(text, secret=PW):
    """Whether a reader could make out most of the secret, whatever markup is in it."""
    letters = "".join(c for c in html.unescape(text) if c in string.ascii_letters + string.digits)
    return secret[1:8] in letters


@pytest.fixture(scope="session")
def redacted(parse):
    return lambda text, **how: Redactor(DETECTOR, partial(parse, **how)).document(text)


@settings(derandomize=True, max_examples=500, deadline=None)
@given(wrapped_lines(PW))
def test_no_markup_hides_a_secret_from_the_detector(redacted, note):
    assert gives_away(note)
    document = redacted(note)
    assert not gives_away(repr(document))
    assert document.text.count("\n") == note.count("\n")
    assert redacted(document.text) == document


def test_only_the_secret_is_masked(redacted):
    document = redacted(f"<pre><b>mysql</b> -u root -p{PW} app</pre>")
    assert document.text == "<pre><b>mysql</b> -u root -p{REDACTED} app</pre>"
    assert [command.text for command in document.commands] == ["mysql -u root -p{REDACTED} app"]


@pytest.mark.parametrize(
    "note",
    [
        f"<pre>mysql -pab&#33;{PW} app</pre>",
        f"| a |\n|-|\n| `mysql -pab\\|{PW} app` |",
        f'---\ndescription: "mysql -u root -\\x70{PW} app"\n---\n',
        f"---\nsummary: >\n  mysql -u root\n  -p{PW} app\n---\n",
        f"[x](mysql%20-u%20root%20-p{PW}%20app)",
        f"Log in with mysql -u root\n-p{PW} app, then:\n```\nuptime -p\n```",
        f"```\n$ mysql -u root \\\n∙ -p{PW} app\n```",
    ],
)
def test_what_decoding_or_joining_lays_bare_is_masked_in_the_text_too(redacted, note):
    assert not gives_away(repr(redacted(note)))


def test_a_password_that_is_also_a_word_is_masked_only_as_a_password(redacted):
    note = (
        "Ask hunter22 about it.\n\nLog in with mysql -u root\n-phunter22 app:\n```\nuptime -p\n```"
    )
    assert redacted(note).text == note.replace("-phunter22", "-p{REDACTED}")


def test_a_string_that_is_not_from_the_text_is_masked_too(parse):
    def retitled(text):
        return parse(text)._replace(
            tags=[f"mysql -p{PW}"], front_matter=f'{{"a": ["mysql -p{PW}"]}}'
        )

    document = Redactor(DETECTOR, retitled).document("text")
    assert document.tags == ["mysql -p{REDACTED}"]
    assert document.front_matter == '{"a": ["mysql -p{REDACTED}"]}'


@settings(derandomize=True, max_examples=2, deadline=None, phases=[Phase.generate], **ONE_WORKSPACE)
@given(st.lists(wrapped_lines(PW), min_size=40, max_size=40))
def test_no_answer_and_no_stored_file_has_a_wrapped_secret(workspace, notes):
    for number, note in enumerate(notes):
        workspace.write(f"{number}.md", note)
    workspace.build()
    snapshot = workspace.vault.snapshot()
    texts = [snapshot.text(row) for (row,) in snapshot.db.execute("SELECT row FROM documents")]
    assert len(texts) == len(notes)
    answer = workspace.run("--json", "find", "mysql sshpass curl export psql", "--limit", 50).stdout
    assert "REDACTED" in answer
    stored = [
        pyarrow.parquet.read_table(file).to_pylist()
        if file.suffix == ".parquet"
        else file.read_bytes()
        for file in workspace.store.rglob("*")
        if file.is_file()
    ]
    assert not gives_away(repr([answer, texts]))
    assert PW[1:8].lower() not in repr(stored).lower()


def test_a_note_whose_name_holds_a_secret_is_left_out_and_named_without_it(workspace):
    workspace.write("a.md", "text")
    workspace.write(f"mysql -u root -p{PW} app.md", "text")
    done = workspace.run("index", workspace.notes)
    assert "mysql -u root -p{REDACTED} app.md" in done.stdout + done.stderr
    assert not gives_away(done.stdout + done.stderr)
    assert workspace.vault.snapshot().db.execute("SELECT path FROM documents").get == "a.md"
