"""What parsing lays bare is masked, in the records and in the text that they came from."""

import html
import json
import string
from functools import partial

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from fieldvault.guard.detect import Detector
from fieldvault.pipeline.parse.formats import render
from fieldvault.pipeline.parse.redaction import Redactor
from fieldvault.schemas.formats import FORMATS, format_of
from tests.pipeline.history.helpers import decoded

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
    "`{}`".format,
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


HTML_MARKUP = [
    html.escape,
    *(f"<{tag}>{{}}</{tag}>".format for tag in ("b", "em", "code", "kbd", "tt", "sub", "span")),
    '<a href="https://example.org">{}</a>'.format,
    lambda word: f"{word[:-3]}<!-- a -->{word[-3:]}",
    lambda word: f"{word[:-3]}<span>{word[-3:]}</span>",
    lambda word: f"&#{ord(word[0])};{html.escape(word[1:])}",
]
TERMINAL_MARKUP = [
    str,
    "\x1b[01;32m{}\x1b[0m".format,
    "\x1b]0;title\x07{}".format,
    lambda word: f"{word[:-3]}xy\b\b\x1b[K{word[-3:]}",
    lambda word: f"{word[:-3]}\x1b[4m{word[-3:]}\x1b[24m",
]
ORG_MARKUP = [str, "={}=".format, "~{}~".format, "*{}*".format, "[[id:1][{}]]".format]
CHERRYTREE_MARKUP = [
    f"</rich_text><rich_text {style}>{{}}</rich_text><rich_text>".format
    for style in ("", 'weight="heavy"', 'family="monospace"', 'link="webs https://example.org"')
]


def notebook(line):
    output = {"output_type": "stream", "text": [line[:9], line[9:]]}
    return json.dumps({"cells": [{"cell_type": "code", "source": "run()", "outputs": [output]}]})


def recording(line):
    events = ([0, "o", piece] for piece in ("$ ", *line, "\r\n"))  # an event for each key
    return "\n".join(map(json.dumps, [{"version": 2, "width": 20}, *events]))


def layouts(*patterns):
    return [pattern.format for pattern in patterns]


# By suffix: what a word may be wrapped in, what parts the words, and where their line may stand.
MARKUP = {
    "md": (WORD_MARKUP, [" ", "&nbsp;", "&#x20;"], layouts(*LAYOUTS)),
    "html": (
        HTML_MARKUP,
        [" ", "&nbsp;"],
        layouts("<pre>{}</pre>", "<p>Run {}</p>", "<h2>{}</h2>", "<table><td>{}</td></table>"),
    ),
    "org": (ORG_MARKUP, [" "], layouts("Run {}", "* {}", "- {}", "#+title: {}", "| a | {} |")),
    "ctd": (
        CHERRYTREE_MARKUP,
        [" "],
        layouts('<cherrytree><node name="a"><rich_text>{}</rich_text></node></cherrytree>'),
    ),
    "log": (TERMINAL_MARKUP, [" "], layouts("$ {}\r\n", "$ ls\r$ {}\r\n")),
    "cast": (TERMINAL_MARKUP, [" "], [recording]),
    "ipynb": (TERMINAL_MARKUP, [" "], [notebook]),
    "cheat": ([str], [" ", " \\\n  "], layouts("% db\n# Log in\n{}\n", "$ name: {}\n")),
}


def wrapped_lines(suffix):
    def wrap(words, markup, space, layout):
        marked = (mark(word.format(PW)) for word, mark in zip(words, markup, strict=False))
        return layout(space.join(marked))

    markup, spaces, places = map(st.sampled_from, MARKUP[suffix])
    each_word = st.lists(markup, min_size=5, max_size=5)
    return st.builds(wrap, st.sampled_from(LINES), each_word, spaces, places)


def gives_away(text, secret=PW):
    """Whether a reader could make out most of the secret, whatever markup is in it."""
    letters = "".join(c for c in html.unescape(text) if c in string.ascii_letters + string.digits)
    return secret[1:8] in letters


@pytest.fixture(scope="session")
def redacted(parse):
    return lambda text, **how: Redactor(DETECTOR, partial(parse, **how)).document(text)


def test_every_format_that_is_rendered_has_its_markup_here():
    wrapped = {format_of(f"a.{suffix}").module for suffix in MARKUP}
    assert wrapped == {each.module for each in FORMATS}


@pytest.mark.parametrize("suffix", MARKUP)
def test_no_markup_hides_a_secret_from_the_detector(redacted, suffix):
    @settings(derandomize=True, max_examples=400 if suffix == "md" else 150, deadline=None)
    @given(wrapped_lines(suffix))
    def holds(note):
        text = render(path, note.encode())
        assert gives_away(text)
        document = redacted(text, path=path)
        assert not gives_away(repr(document))
        assert document.text.count("\n") == text.count("\n")
        assert redacted(document.text, path=path) == document

    path = f"note.{suffix}"
    holds()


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


def test_prose_about_a_command_is_left_alone(redacted):
    note = "With `sshpass`, `-p` takes the password, and `hydra` `-p` tries one."
    assert redacted(note).text == note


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
@given(st.fixed_dictionaries({f"{n}.{of}": wrapped_lines(of) for of in MARKUP for n in range(8)}))
def test_no_answer_and_no_stored_file_has_a_wrapped_secret(workspace, notes):
    for name, note in notes.items():
        workspace.write(name, note)
    workspace.configure(f"[[sources]]\npath = '{workspace.notes}'\ninclude = ['html', 'log']\n")
    workspace.build()
    snapshot = workspace.vault.snapshot()
    texts = [snapshot.text(row) for (row,) in snapshot.db.execute("SELECT row FROM documents")]
    assert len(texts) == len(notes)
    answer = workspace.run("--json", "find", "mysql sshpass curl export psql", "--limit", 50).stdout
    assert "REDACTED" in answer
    assert not gives_away(repr([answer, texts]))
    assert PW[1:8].lower() not in decoded(workspace.store)


def test_a_note_whose_name_holds_a_secret_is_left_out_and_named_without_it(workspace):
    workspace.write("a.md", "text")
    workspace.write(f"mysql -u root -p{PW} app.md", "text")
    done = workspace.run("index", workspace.notes)
    assert "mysql -u root -p{REDACTED} app.md" in done.stdout + done.stderr
    assert not gives_away(done.stdout + done.stderr)
    assert workspace.vault.snapshot().db.execute("SELECT path FROM documents").get == "a.md"
