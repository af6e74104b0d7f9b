import json

import pytest

from fieldvault.pipeline.parse.markdown.front_matter import MAX_CHARACTERS, read_front_matter


def read(source):
    return read_front_matter(f"---\n{source}\n---\nBody\n")


@pytest.mark.parametrize(
    ("source", "fields"),
    [
        (
            "a: 2024\nb: no\nc: 2024-01-02\nd: 010",
            {"a": "2024", "b": "no", "c": "2024-01-02", "d": "010"},
        ),
        ("a:\n- x\n- 'y'\nb: []\nc:", {"a": ["x", "y"], "b": [], "c": ""}),
        ("a: >-\n  one\n  two", {"a": "one two"}),
        ("title: T\nmeta:\n  title: inner", {"title": "T", "meta": {"title": "inner"}}),
        ("a: &x [1]\nb: *x", {"a": ["1"], "b": ["1"]}),
        ("# remark\nstatus: draft # for now", {"status": "draft"}),
        ("title: Fix #12\nup: [[Home]]", {"title": "Fix #12", "up": "[[Home]]"}),
        ("a: !!python/name:os.system x", {"a": "x"}),
        ("", {}),
    ],
)
def test_valid_yaml_loads_with_every_scalar_as_text(source, fields):
    assert (read(source).fields, read(source).error) == (fields, None)


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("a: ADR-7: Drop Redis", "ADR-7: Drop Redis"),
        ("a: {{date}}", "{{date}}"),
        ("a: *starred*", "*starred*"),
        ('a: "open', '"open'),
        ("a: [@x, y]", ["@x", "y"]),
        ("a:\n\t- x\n\t- y", ["x", "y"]),
        ("a:x", "x"),
        ("a: 1\na: 2", "2"),
    ],
)
def test_a_fault_is_named_and_costs_no_key(source, value):
    found = read(f"first: 1\n{source}\ntags:\n  - t")
    assert found.fields == {"first": "1", "a": value, "tags": ["t"]}
    assert found.error.startswith("line ")


def test_the_fault_has_the_line_of_the_file():
    assert read("a: 1\ntitle: ADR-7: Drop Redis").error.startswith("line 3: mapping values")


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        (
            "k0: &k0 [x]\n"
            + "\n".join(f"k{n + 1}: &k{n + 1} [{f'*k{n},' * 9}]" for n in range(12)),
            "aliases expand",
        ),
        ("a: " + "[" * 20_000, "nest"),
        (
            "k0: &k0 x\n" + "\n".join(f"k{n + 1}: &k{n + 1} [*k{n}]" for n in range(99)),
            "nested more than",
        ),
        ("a: " + "x" * MAX_CHARACTERS, "read as body text"),
    ],
    ids=["alias bomb", "brackets", "alias chain", "size"],
)
def test_front_matter_past_a_limit_is_named(source, fault):
    found = read(source)
    assert fault in found.error
    assert len(json.dumps(found.fields)) < 2 * len(source)


@pytest.mark.parametrize(
    "prose", ["Some words here.", "This is what I have learnt so far: a lot", "https://example.com"]
)
def test_prose_between_two_rules_is_body_text(parse, prose):
    document = parse(f"---\n{prose}\n\n---\nMore\n")
    assert (document.body_start, document.front_matter) == (0, "{}")
    assert prose in document.text[document.chunks[0].start : document.chunks[0].end]


def test_each_key_knows_its_own_lines():
    text = "---\na: 1\n\n# on b\nb:\n  - é\n---\n"
    spans = {entry.key: text[entry.start : entry.end] for entry in read_front_matter(text).entries}
    assert spans == {"a": "a: 1\n", "b": "b:\n  - é\n"}


def test_the_known_keys_reach_the_document(parse):
    document = parse(
        "---\ntitle: ADR-7: Drop Redis\nstatus: deprecated\ntype: adr\ndate: '2024-05-01'\n"
        "description: Why\ntags: a, b\naliases:\n  - Cache, old\n---\n# Other\ntwo words",
        mode="notes",
    )
    assert (document.title, document.status) == ("ADR-7: Drop Redis", "deprecated")
    assert (document.note_type, document.date, document.summary) == ("adr", "2024-05-01", "Why")
    assert (document.tags, document.aliases, document.word_count) == (["a", "b"], ["Cache, old"], 4)
