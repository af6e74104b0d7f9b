import random
from datetime import date
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import pytest

from fieldvault.serve.notes.lint import lint
from fieldvault.serve.notes.lint.duplicates import REPORTED_PER_NOTE, duplicate_candidates
from tests.support import shared

FILLER = "\n\n[[clean]] " + "Enough words to make a note. " * 8


def note(body="", **fields):
    """Five lines of front matter, then the added fields from line 6, then the body."""
    fields = {"title": "T", "type": "research", "tags": "[t]", "summary": "S"} | fields
    lines = [f"{key}: {value}\n" for key, value in fields.items() if value is not None]
    return f"---\n{''.join(lines)}---\n{body}{FILLER}"


CASES = {
    "clean": (note("# A\n\n```\n#### not a heading [[nor a link]]\n```"), []),
    "bare": (
        FILLER,
        [
            ("missing-frontmatter-field", level, 1)
            for level in ("error", "warning", "warning", "info")
        ],
    ),
    "yaml": (note(title="A: b"), [("invalid-frontmatter", "warning", 1)]),
    "status": (note(status="wip"), [("unknown-status", "warning", 6)]),
    "type": (note(type="memo"), [("unknown-type", "warning", 3)]),
    "impossible": (note(lastVerified="2026-02-30"), [("invalid-lastverified", "warning", 6)]),
    "compact": (note(lastVerified="20260201"), [("invalid-lastverified", "warning", 6)]),
    "days-180": (note(lastVerified="2026-01-02"), []),
    "days-181": (note(lastVerified="2026-01-01"), [("stale-date", "warning", 6)]),
    "known-stale": (note(lastVerified="2020-01-01", status="stale"), []),
    "stub-7": (note(date="2026-06-24", status="draft", tags="[stub]"), []),
    "stub-8": (
        note(date="2026-06-23", status="draft", tags="[stub]"),
        [("stale-stub", "warning", 6)],
    ),
    "dead": (
        note("[[gone]]\n[[gone]] ![[lost.png]]\n[a](gone.md) [[files]]"),
        [
            *(("dead-link", "error", line) for line in (7, 8, 8)),
            ("dead-link", "warning", 9),
            ("dead-link", "error", 9),
        ],
    ),
    "alive": (
        note(
            "![[MAP.png]] ![m](files/map.png) [[README]] [c](../main.py) [f](files/) [[named]]"
            "\n\n[named]: clean.md"
        ),
        [],
    ),
    "skip": (note("# A\n\n### C"), [("heading-skip", "warning", 9)]),
    "small": (note().replace(FILLER, "[[clean]]"), [("undersized-note", "info", 7)]),
    "large": (note("word " * 3000), [("oversized-note", "warning", 7)]),
    "adr": (
        note("## Context\n## Decision\n### Alternatives", type="adr"),
        [("missing-required-section", "warning", 7)] * 2,
    ),
    "feature": (note("## What\n## Why\n## How", type="feature"), []),
    "runbook": (note("## Steps", type="runbook"), [("missing-required-section", "warning", 7)]),
    "no-traps": (note(type="gotcha"), [("missing-required-section", "warning", 7)]),
    "traps": (
        note(
            "## A\n**Symptom:** **cause**\n### Below\n**FIX**:\n## B\n**Symptom** **Fix**",
            type="gotcha",
        ),
        [("missing-bold-label", "warning", 11)],
    ),
    "no-terms": (note(type="glossary"), [("missing-glossary-terms", "warning", 1)]),
    "terms": (
        note("## Hold\n## quay", type="glossary", terms="[Hold, Quay]"),
        [("missing-glossary-term-section", "warning", 8)],
    ),
    "orphan": (note().replace("[[clean]]", ""), [("orphan-note", "info", 1)]),
    "entrance": (note(type="overview").replace("[[clean]]", ""), []),
    "twin-a": (note(title="Cache eviction policy"), [("duplicate-candidate", "info", 1)]),
    "twin-b": (note(title="Notes about cache eviction"), []),
}


@pytest.fixture(scope="module")
def findings(folder_of):
    files = {f"{name}.md": text for name, (text, _) in CASES.items()}
    notes = folder_of(files | {"files/map.png": "", "README.md": "", "../main.py": ""}).build()
    return lint(notes.vault.snapshot(), today=date(2026, 7, 1))


@pytest.mark.parametrize("name", CASES)
def test_a_note_draws_exactly_its_findings(findings, name):
    own = [(f["code"], f["level"], f["line"]) for f in findings if f["noteId"] == name]
    assert own == CASES[name][1]


def test_orphans_and_then_duplicates_come_last_and_files_are_absolute(findings):
    assert [finding["code"] for finding in findings[-2:]] == ["orphan-note", "duplicate-candidate"]
    assert (findings[-1]["related"], findings[-1]["score"]) == ("twin-b", 0.667)
    assert all(Path(f["file"]).is_absolute() and Path(f["file"]).is_file() for f in findings)


def titled(titles):
    return [
        SimpleNamespace(id=f"n{number}", title=title, tags=[], field=lambda _: None)
        for number, title in enumerate(titles)
    ]


def test_duplicates_are_those_that_comparing_every_pair_finds():
    chance = random.Random(6)
    vocabulary = [f"word{number}" for number in range(25)]
    sets = [set(chance.sample(vocabulary, chance.randint(2, 7))) for _ in range(120)]
    expected = {
        (f"n{i}", f"n{j}")
        for (i, a), (j, b) in combinations(enumerate(sets), 2)
        if len(a & b) / len(a | b) >= 0.55
    }
    found = duplicate_candidates(titled(map(" ".join, sets)))
    assert len(expected) > 10
    assert {(note.id, finding.extra["related"]) for note, finding in found} == expected


def test_notes_from_one_template_draw_a_few_findings_each():
    found = list(duplicate_candidates(titled(["Daily standup"] * 2000)))
    assert 1999 <= len(found) <= 2000 * REPORTED_PER_NOTE


def test_the_example_project_is_clean(example):
    assert example.lint() == []


@pytest.mark.parametrize("name", ["foam", "kepano"])
def test_no_link_in_a_real_vault_is_called_dead_while_its_target_is_there(folder_of, name):
    notes = folder_of(shared(f"data/notes/{name}")).build()
    files = [file for file in notes.root.rglob("*") if ".vault-cache" not in file.parts]
    names = {name.lower() for file in files if file.is_file() for name in (file.name, file.stem)}
    assert (
        notes.vault.snapshot().manifest["counts"]["documents"]
        >= sum(f.suffix == ".md" for f in files) - 1
    )

    dead = [finding for finding in notes.lint() if finding["code"] == "dead-link"]
    assert dead
    for finding in dead:
        if finding["level"] == "error":
            target = finding["message"].partition("[[")[2].partition("]]")[0]
            assert target.rpartition("/")[2].lower() not in names
        else:
            assert not (Path(finding["file"]).parent / finding["message"].split("`")[1]).exists()
