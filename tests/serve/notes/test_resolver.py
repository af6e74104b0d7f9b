from unicodedata import normalize

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldvault.serve.notes.resolver import Resolver

PATHS = [
    "log.md",
    "a/overview.md",
    "a/log.md",
    "shop/overview.md",
    "shop/adrs/001.md",
    "shop/adrs/release-1.2.md",
    "shop/img/Map.PNG",
    "Twin.md",
    "twin.md",
    normalize("NFD", "shop/Café.md"),
    "on call.md",
    "on-call.md",
]
ALIASES = {"shop/adrs/001.md": ["Drop Redis", "CI/CD", "overview"]}


@pytest.mark.parametrize(
    ("target", "kind", "expected"),
    [
        ("a/overview", "wiki", "a/overview.md"),
        ("a/overview.md", "wiki", "a/overview.md"),
        ("001", "wiki", "shop/adrs/001.md"),
        ("adrs/001", "wiki", "shop/adrs/001.md"),
        ("drs/001", "wiki", None),
        ("overview", "wiki", "shop/overview.md"),
        ("log", "wiki", "log.md"),
        ("release-1.2", "wiki", "shop/adrs/release-1.2.md"),
        ("SHOP/Overview", "wiki", "shop/overview.md"),
        ("twin", "wiki", "twin.md"),
        ("Twin", "wiki", "Twin.md"),
        ("CAFÉ", "wiki", normalize("NFD", "shop/Café.md")),
        ("drop redis", "wiki", "shop/adrs/001.md"),
        ("ci/cd", "wiki", "shop/adrs/001.md"),
        ("cd", "wiki", None),
        ("map.png", "embed", "shop/img/Map.PNG"),
        ("map", "embed", None),
        ("on call", "wiki", "on call.md"),
        ("on_call", "wiki", None),
        ("../overview", "wiki", "shop/overview.md"),
        ("./overview", "wiki", None),
        ("../../a/log.md", "markdown", "a/log.md"),
        ("../../../log.md", "markdown", None),
        ("/a/log.md", "markdown", "a/log.md"),
        ("/001.md", "markdown", None),
        ("", "wiki", "shop/adrs/001.md"),
    ],
)
def test_a_link_names_the_file_that_its_writer_meant(target, kind, expected):
    assert Resolver.of(PATHS, ALIASES).resolve(target, "shop/adrs/001.md", kind) == expected


def test_a_markdown_link_starts_beside_its_note_and_a_wiki_link_at_the_root():
    resolver = Resolver.of(PATHS)
    assert resolver.resolve("log.md", "a/overview.md", "markdown") == "a/log.md"
    assert resolver.resolve("log.md", "a/overview.md", "wiki") == "log.md"


_segments = st.lists(
    st.text("aAé. ", min_size=1, max_size=2).map("x{}".format), min_size=1, max_size=3
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(_segments.map("/".join), min_size=1, max_size=8), st.text("xaA./é ", max_size=8))
def test_a_full_id_always_wins_and_the_order_of_paths_never_matters(ids, target):
    paths = [f"{note_id}.md" for note_id in ids]
    resolver = Resolver.of(paths)
    assert [resolver.resolve(note_id, paths[0]) for note_id in ids] == paths
    assert resolver.resolve(target, paths[0]) == Resolver.of(paths[::-1]).resolve(target, paths[0])
