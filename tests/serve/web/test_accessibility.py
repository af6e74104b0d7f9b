"""Every view, checked by axe-core, which comes in its Python package."""

import pytest

from tests.serve.web.browsing import expect, settled, visit
from tests.serve.web.site import fill, serving

axe = pytest.importorskip("axe_playwright_python.sync_playwright")

# Each is an address, and what is clicked there.
VIEWS = [
    ("/", None),
    ("/", "#help"),
    ("/search?q=make", None),
    ("/search?q=ssh", ".explain"),
    ("/search?q=pelican", ".hit-title"),
    ("/note/garden/plan?q=water&line=3", None),
    ("/note/overview", None),
    ("/timeline?day=2023-11-15", None),
    ("/conversations", None),
    ("/graph?note=overview", None),
    ("/lint", None),
    ("/snapshots", None),
    ("/comparison?note=adrs/cache", None),
]


def serious_faults(page):
    found = axe.Axe().run(page).response["violations"]
    return [
        (fault["id"], node["target"], node["failureSummary"])
        for fault in found
        if fault["impact"] in ("serious", "critical")
        for node in fault["nodes"]
    ]


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_no_view_has_a_serious_fault_or_is_wider_than_its_screen(page, lived_in, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 700})
    faults = {}
    for address, clicked in VIEWS:
        visit(page, lived_in + address)
        if clicked:
            page.locator(clicked).first.dispatch_event("click")
            expect(page.locator("dialog[open], .explanation, .turns")).to_be_visible()
            settled(page)
        widths = page.locator("body, main").evaluate_all("all => all.map(e => e.scrollWidth)")
        faults[address, clicked] = serious_faults(page) + [w for w in widths if w > width]
    assert {view: found for view, found in faults.items() if found} == {}


def test_the_banner_has_none_and_the_check_sees_one_that_is_planted(page, workspace):
    fill(workspace, {"a.md": "text"})
    workspace.notes.rename(workspace.folder / "unmounted")
    with serving(workspace.settings) as address:
        visit(page, address)
        expect(page.locator("#problem")).to_be_visible()
        assert serious_faults(page) == []
        page.evaluate("document.querySelector('main').append(document.createElement('button'))")
        assert [fault[0] for fault in serious_faults(page)] == ["button-name"]
