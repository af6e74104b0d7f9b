import json
import random
import re
import tomllib
from pathlib import Path

import pytest

from fieldvault.guard.detect import Detector, ruleset
from fieldvault.guard.detect.haystack import Haystack
from fieldvault.guard.detect.ruleset import RuleSet, built_in_rules, split
from tests.guard.detect.samples import fill
from tests.guard.detect.shapes import ORDINARY, SECRETS
from tests.support import shared

DETECTOR = Detector()
RULES = built_in_rules()
every_rule = pytest.mark.parametrize("rule", RULES, ids=[rule.name for rule in RULES])


def values(text):
    return [text[found.start : found.end] for found in DETECTOR.find(text)]


@every_rule
def test_a_rule_catches_its_samples_and_only_the_value(rule):
    assert rule.catches
    for text, secrets in map(fill, rule.catches):
        assert RuleSet([rule]).candidates(Haystack(text))[0], text
        assert values(text) == secrets


@every_rule
def test_what_a_rule_leaves_is_left_by_all(rule):
    assert rule.leaves
    for text, _ in map(fill, rule.leaves):
        assert values(text) == []


@every_rule
def test_a_trigger_begins_with_a_literal_and_reads_a_bounded_way_past_it(rule):
    for literals, rest in map(split, rule.reader.triggers):
        assert all(literals)
        syntax = re.sub(r"\\.|\[(?:\\.|[^\]])+\]", "x", rest)
        assert not re.search(r"\*|(?<![}?])\+|,\}", syntax), rest
        assert "|" not in re.sub(r"\(.*\)", "", syntax), rest


def test_a_trigger_is_split_after_its_last_literal():
    assert split(r"a(?:b|\.c)[de]?f+") == (["abd", "abe", "ab", "a.cd", "a.ce", "a.c"], "f+")
    assert split(r"a(?:\|b|c)") == (["a"], r"(?:\|b|c)")


def test_a_secret_is_found_where_two_windows_of_the_scan_meet():
    text, secrets = fill("sshpass -p «‹password›» ssh host")
    for before in range(ruleset.WINDOW - 9, ruleset.WINDOW + 2):
        assert values("\n" * before + text) == secrets


@pytest.mark.parametrize("shape", SECRETS)
def test_a_secret_is_found_wherever_its_line_stands(shape):
    text, secrets = fill(shape)
    assert values(text) == secrets
    assert values(f"# Café 日本 🙂 \ud800\n\n```\n{text}\n```\n") == secrets
    saved_on_windows = re.sub("\r?\n", "\r\n", text + "\n")
    assert [value.replace("\r", "") for value in values(saved_on_windows)] == secrets


@pytest.mark.parametrize("shape", ORDINARY)
def test_ordinary_text_is_unchanged(shape):
    text, _ = fill(shape)
    assert DETECTOR.redact(text) == text


def test_98_percent_of_freshly_made_secrets_of_every_kind_are_caught():
    for rule in RULES:
        made = [fill(sample, seed) for sample in rule.catches for seed in range(50)]
        redacted = DETECTOR.redact_each([text for text, _ in made])
        leaks = sum(secrets[-1] in text for (_, secrets), text in zip(made, redacted, strict=True))
        assert leaks <= 0.02 * len(made), rule.name


def test_few_lines_of_many_kinds_are_missed_or_wrongly_masked():
    lines = tomllib.loads(Path(__file__).with_name("lines.toml").read_text(encoding="utf-8"))
    secret, harmless = ([fill(line, seed) for line in lines[k] for seed in range(3)] for k in lines)
    missed = [text for text, made in secret if any(one in DETECTOR.redact(text) for one in made)]
    assert len(missed) <= 0.015 * len(secret), missed
    assert [text for text, _ in harmless if values(text)] == []


def test_commit_hashes_and_lock_file_digests_are_never_secrets():
    forms = [
        "commit ‹hex 40›",
        "‹hex 7› Rotate the NAME",
        "‹hex 40›\trefs/heads/NAME",
        '"NAME": {"integrity": "sha512-‹base64 86›=="},',
        '  resolved "https://example.com/NAME-1.0.0.tgz#‹hex 40›"',
        "NAME==1.0 \\\n    --hash=sha256:‹hex 64›",
        'name = "NAME"\nchecksum = "‹hex 64›"',
        "example.com/NAME v1.2.0/go.mod h1:‹base64 43›=",
        "FROM NAME@sha256:‹hex 64›",
        "‹hex 64›  NAME.tar.gz",
    ]
    names = ["left-pad", "js-token", "secret", "password", "api-key", "oauth"]
    lines = [
        fill(forms[number % 10].replace("NAME", random.Random(number).choice(names)), number)[0]
        for number in range(1000)
    ]
    assert values("\n".join(lines)) == []


def test_under_one_percent_of_public_commands_change():
    lines = shared("data/gold/nl2bash/corpus.jsonl").read_text(encoding="utf-8").splitlines()
    commands = [json.loads(line)["text"] for line in lines]
    changed = sum(map(str.__ne__, commands, DETECTOR.redact_each(commands)))
    assert changed < len(commands) / 100
