import random
import re
import shlex
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldvault.core.edits import Edit
from fieldvault.core.errors import BadInput
from fieldvault.guard.shell.rewrite import MAX_COMMAND_CHARACTERS, Rewriter

pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="bash is absent")

# `@@` is where a secret goes, and the letter says how a careful person would write it there.
WORDS = [
    ("b", "@@"),
    ("b", "--key=@@"),
    ("b", "https://me:@@@host/é"),
    ("b", "{a,b}@@"),
    ("b", "'x'@@\"y\""),
    ("b", "${unset:-@@}"),
    ("b", '"$(show @@)"'),
    ("b", "<(show @@)"),
    ("s", "'@@'"),
    ("s", "'a $HOME \\ @@ \"b\"'"),
    ("s", '\'{"k": "@@"}\''),
    ("s", "\"$(show 'x@@')\""),
    ("d", '"@@"'),
    ("d", "\"Bearer @@ $set \\$ 'q' 日本\""),
    ("d", '"${set}@@"'),
    ("d", '"a\n@@\nb"'),
    ("d", '"${unset:-"@@"}"'),
    ("c", "$'@@'"),
    ("c", "$'a\\t@@\\n\\'b'"),
]
STATEMENTS = [
    ("w", "show @@"),
    ("w", "false; show @@ $?"),
    ("w", "show a | show @@ && show b"),
    ("w", "f() { show @@; }; f; f"),
    ("w", 'for x in @@; do show "$x"; done'),
    ("w", "(show @@) 2>&1"),
    ("w", 'list=(@@); show "${list[@]}"'),
    ("b", "IFS=abc0; show @@; unset IFS"),
    ("b", "V=@@ printenv V"),
    ("b", 'export V=@@; show "$V"'),
    ("s", "V='@@'; show \"$V\" $?"),
    ("b", "cat <<< @@"),
    ("b", "case abc in @@) show yes;; *) show no;; esac"),
    ("b", "[[ abc == @@ ]]; show $?"),
    ("n", "show a # @@"),
    ("h", "cat <<EOF\n$set \\$ @@ 'q' \"d\"\nEOF"),
    ("h", "cat <<-EOF | cat\n\tx@@\n\tEOF"),
    ("q", "cat <<'EOF'\n$set `show no` \\ $(show no) @@\\\nx\nEOF"),
    ("q", 'cat <<"END" | cat\n@@ é\n$1\nEND'),
    ("q", "cat <<\\EOF\n  k: @@\nEOF"),
]
QUOTED = {
    "b": lambda value: "'" + QUOTED["s"](value) + "'",
    "s": lambda value: value.replace("'", "'\\''"),
    "d": lambda value: "".join("\\" * (c in '"$`\\') + c for c in value),
    "c": lambda value: "".join("\\" * (c in "'\\") + c for c in value),
    "h": lambda value: "".join("\\" * (c in "$`\\") + c for c in value),
    "q": lambda value: value,
    "n": lambda value: "",
}
TAME, WILD = "abcXYZ019_-+/=.:@", " \n'\"$`\\*?[]{},;&|<>()#!~é"
PRELUDE = """set=value
show() { for a; do case $a in /dev/fd/*) cat "$a";; *) printf '<%s>' "$a";; esac; done; echo; }
"""


def cases(seed, count):
    chance = random.Random(seed)
    for _ in range(count):
        style, template = chance.choice(STATEMENTS)
        if style == "w":
            style, word = chance.choice(WORDS)
            template = template.replace("@@", word)
        alphabet = chance.choice([TAME, TAME + chance.choice(WILD) * 4, TAME + WILD])
        value = "".join(chance.choices(alphabet, k=chance.randint(4, 12)))
        yield style, template, value.replace("<(", "<")  # bash misreads it in nested quotes


def rewrite(text, secrets, value):
    command = Rewriter(text, secrets, {"A": value})
    return command.with_look_ups(lambda _: f"cat value-{hash(value)}"), command


def behaviour(scripts, project, shell="bash"):
    """Each script runs in its own subshell, and gives its output and status."""
    program = "".join(
        f"(eval {shlex.quote(script)}) 2>/dev/null </dev/null; printf ' %s\\0' $?\n"
        for script in scripts
    )
    (project / "all.sh").write_text(PRELUDE + program, encoding="utf-8")
    done = subprocess.run([shell, "all.sh"], capture_output=True, timeout=200)
    results = done.stdout.decode(errors="replace").split("\0")[:-1]
    assert len(results) == len(scripts)
    return results


def assert_alike(pairs, project, shell="bash"):
    for value, *_ in pairs:
        (project / f"value-{hash(value)}").write_text(value, encoding="utf-8")
    originals = behaviour([pair[1] for pair in pairs], project, shell)
    rewritten = behaviour([pair[2] for pair in pairs], project, shell)
    assert [row for row in zip(pairs, originals, rewritten, strict=True) if row[1] != row[2]] == []


def test_a_placeholder_behaves_as_its_value_would_if_quoted_with_care(project):
    pairs = []
    for style, template, value in cases(seed=1, count=400):
        original = template.replace("@@", QUOTED[style](value), 1)
        rewritten, _ = rewrite(template.replace("@@", "[vault:A]", 1), [], value)
        assert ("cat value-" in rewritten) == (style != "n")
        pairs.append((value, original, rewritten))
    assert_alike(pairs, project)


def test_a_secret_written_in_a_command_is_moved_out_only_if_the_meaning_holds(project):
    pairs = []
    for _, template, value in cases(seed=2, count=500):
        original, start = template.replace("@@", value, 1), template.index("@@")
        rewritten, command = rewrite(
            original, [Edit(start, start + len(value), "[vault:A]")], value
        )
        if command.immovable:
            assert rewritten == original
            assert not value.isalnum()
        else:
            pairs.append((value, original, rewritten))
    assert len(pairs) > 250
    assert_alike(pairs, project)


def test_wherever_the_detector_points_the_meaning_holds(project):
    chance, pairs = random.Random(4), []
    for _, template, _ in cases(seed=4, count=600):
        original = template.replace("@@", "abc0-Z9")
        start = chance.randrange(len(original) - 4)
        end = min(len(original), start + chance.randint(4, 10))
        value = original[start:end]
        rewritten, command = rewrite(original, [Edit(start, end, "[vault:A]")], value)
        if not command.immovable:
            pairs.append((value, original, rewritten))
    assert len(pairs) > 60
    assert_alike(pairs, project)


@pytest.mark.skipif(not shutil.which("zsh"), reason="zsh is absent")
def test_look_ups_mean_the_same_in_zsh(project):
    pairs = [
        (
            value,
            template.replace("@@", QUOTED[style](value), 1),
            rewrite(template.replace("@@", "[vault:A]", 1), [], value)[0],
        )
        for style, template, value in cases(seed=3, count=100)
    ]
    assert_alike(pairs, project, "zsh")


def test_a_whole_quoted_secret_becomes_one_plain_look_up():
    command = Rewriter("mysql -p'[vault:A]' db", [], {"A": "x y"})
    assert command.with_look_ups("get {}".format) == 'vault_A=$(get A) && mysql -p"$vault_A" db'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("echo $(( [vault:A] + 1 ))", "where it stands"),
        ("echo \\[vault:A]", "where it stands"),
        ("cat <<EOF\n`echo [vault:A]`\nEOF", "where it stands"),
        ("echo '[vault:A]", "cannot be parsed"),
        ("bash -c 'echo [vault:A]'", "as code"),
        ('eval "echo [vault:A]"', "as code"),
        ("echo [vault:A]" + " " * MAX_COMMAND_CHARACTERS, "200,000 characters"),
    ],
    ids=lambda each: each[:30],
)
def test_a_placeholder_that_cannot_be_resolved_safely_is_refused(text, cause):
    with pytest.raises(BadInput, match=cause):
        Rewriter(text, [], {"A": "x; touch made"})


def test_run_keeps_the_placeholders_of_its_arguments_but_not_of_its_input():
    command = Rewriter("vault secret run -- cat '[vault:A]' <<< [vault:A]", [], {"A": "x"})
    expected = "vault_A=$(get A) && vault secret run -- cat '[vault:A]' <<< \"$vault_A\""
    assert command.with_look_ups("get {}".format) == expected


_PIECES = [*"'\"`$(){}\\ \n#;|é\ud800", "[vault:A]", "<<E", "<<'E'", "\nE\n", "cat ", "$'", "x="]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(_PIECES), max_size=14).map("".join))
def test_any_text_is_rewritten_or_refused_and_no_marker_escapes(text):
    try:
        rewritten = Rewriter(text, [], {"A": "x"}).with_look_ups("get {}".format)
    except BadInput:
        assert "[vault:A]" in text
    else:
        assert "Fieldvault" not in rewritten
        used = len(re.findall(r"\$\{?vault_A", rewritten))
        assert used + rewritten.count("[vault:A]") == text.count("[vault:A]")
        assert rewritten.count("get A") == min(used, 1)


@pytest.mark.parametrize("shell", [name for name in ("bash", "zsh", "sh") if shutil.which(name)])
@pytest.mark.parametrize(
    "text",
    [
        "touch made [vault:A]",
        "cat > made <<'EOF'\nT=[vault:A]\nEOF",
        "echo [vault:A] | tee made",
        "touch made; echo [vault:A] || true",
        "touch made [vault:A] &\nwait",
    ],
)
def test_after_a_failed_look_up_no_part_of_the_command_runs(project, shell, text):
    rewritten = Rewriter(text, [], {"A": "x"}).with_look_ups(lambda _: "exit 7")
    assert subprocess.run([shell, "-c", rewritten]).returncode == 7
    assert not (project / "made").exists()


@pytest.mark.parametrize(
    ("text", "prefixes", "is_plain"),
    [
        ("git push 'a b' [vault:A] --force", ["git push 'a b'"], True),
        ("a 1 | b x[vault:A] && a 1; [vault:A] c", ["a 1", "b"], True),
        ("T=[vault:A] rm -rf $HOME x", ["rm -rf"], False),
        ("git 2>log push [vault:A]", ["git push"], False),
        ('for x in 1; do echo "$(rm é [vault:A])"; done', ["echo", "rm é"], False),
    ],
)
def test_the_programs_of_a_command_are_listed_for_permission_rules(text, prefixes, is_plain):
    command = Rewriter(text, [], {"A": "x"})
    assert (command.prefixes(), command.is_plain) == (prefixes, is_plain)
