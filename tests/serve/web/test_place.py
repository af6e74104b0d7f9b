"""In a browser: the list, the place and the focus outlast Back, a reload and a new snapshot."""

import re

import pytest

from tests.serve.web.browsing import clipboard, expect, settled, title, visit
from tests.serve.web.site import FILLER, SYNC, fill, serving

MANY = {
    f"shelf-{number % 2}/jar-{number:03}.md": (
        f"---\ntitle: Jar {number // 2}\ntags: [lot{number}]\n---\nPickle [[x{number}]]\n"
    )
    for number in range(210)
}
SCREENSHOT = '<svg xmlns="http://www.w3.org/2000/svg" width="600" height="500"/>'


@pytest.fixture
def crowded(workspace):
    fill(workspace, MANY)
    with serving(workspace.settings) as address:
        yield address


def top_of(element):
    return pytest.approx(element.bounding_box()["y"], abs=2)


@pytest.mark.parametrize(
    ("view", "rows", "presses", "opened"),
    [("/search?q=pickle", ".hit-title", 2, 50), ("/lint", ".findings a", 1, 150)],
)
def test_a_long_list_keeps_its_length_its_place_and_its_focus(
    page, workspace, crowded, view, rows, presses, opened
):
    visit(page, crowded + view)
    rows = page.locator(rows)
    for _ in range(presses):
        count = rows.count()
        page.get_by_role("button", name="Show more").click()
        expect(rows).not_to_have_count(count)
    count, row = rows.count(), rows.nth(opened)
    row.scroll_into_view_if_needed()
    href, top = row.get_attribute("href"), top_of(row)
    row.click()
    expect(title(page)).to_contain_text("Jar")

    def new_snapshot():
        fill(workspace, {"a.md": "Pickle, pickle. [[absent]]\n"})
        expect(page.locator("#toast")).to_contain_text("Now showing")

    for action in (page.go_back, page.reload, new_snapshot):
        action()
        row = page.locator(f'main a[href="{href}"]').first
        expect(row).to_be_focused()
        assert rows.count() >= count
        assert row.bounding_box()["y"] == top


def test_back_undoes_a_filter_and_returns_to_the_place(page, crowded):
    visit(page, f"{crowded}/search?q=pickle")
    page.get_by_role("button", name="Show more").click()
    hits = page.locator(".hit")
    expect(hits).to_have_count(40)
    top = top_of(hits.nth(20))
    page.get_by_label("Tag").select_option("lot209")
    expect(hits).to_have_count(1)
    page.go_back()
    expect(hits).to_have_count(40)
    assert hits.nth(20).bounding_box()["y"] == top


def test_controls_show_all_that_there_is(page, crowded):
    visit(page, f"{crowded}/search?q=pickle&before=2020-05")
    expect(page.get_by_label("Date").locator(":checked")).to_have_text("Until 2020-05")
    expect(page.get_by_label("Tag").locator("option")).to_have_count(len(MANY) + 1)
    page.get_by_label("Date").select_option("")
    expect(page.locator(".hit")).to_have_count(20)

    visit(page, crowded)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("section", has_text="Tags").locator(".chip")).to_have_count(len(MANY))

    visit(page, f"{crowded}/graph")
    page.get_by_label("Find a note in the graph").fill("jar 104 20")
    expect(page.locator(".choices a")).to_contain_text(["shelf-0/", "shelf-1/"])


def test_a_note_keeps_its_place_when_text_is_added_above(page, workspace):
    fill(workspace, {"a.md": f"> [!faq]- Folded\n> Inside.\n\n{FILLER}"})
    with serving(workspace.settings) as address:
        visit(page, f"{address}/note/a")
        page.get_by_text("Folded").click()
        reading = page.get_by_text("Paragraph 50 ")
        reading.scroll_into_view_if_needed()
        top = top_of(reading)
        fill(workspace, {"a.md": "New.\n\n" * 9 + f"> [!faq]- Folded\n> Inside.\n\n{FILLER}"})
        expect(page.locator("#toast")).to_contain_text("Now showing")
        assert reading.bounding_box()["y"] == top
        expect(page.get_by_text("Inside.")).to_be_visible()


def test_a_hit_stays_in_view_while_the_pictures_above_it_load(page, workspace):
    pictures = {f"{number}.svg": SCREENSHOT for number in range(10)}
    embeds = "\n\n".join(f"![[{name}]]" for name in pictures)
    fill(workspace, {**pictures, "a.md": f"{embeds}\n\nThe quokka.\n\n{FILLER}"})
    waiting = []
    page.route("**/ui/image?*", lambda route: waiting.append(route))
    with serving(workspace.settings) as address:
        page.goto(f"{address}/note/a?line=21", wait_until="commit")
        expect(page.locator(".target")).to_be_in_viewport()
        while len(waiting) < len(pictures):
            page.wait_for_timeout(20)
        for route in waiting:
            route.continue_()
        for picture in page.locator(".prose img").all():
            expect(picture).to_have_js_property("naturalHeight", 500)
        expect(page.locator(".target")).to_be_in_viewport()
        page.mouse.move(700, 400)
        page.mouse.wheel(0, -2000)
        expect(page.locator(".target")).not_to_be_in_viewport()


@pytest.mark.parametrize("query", ["q=rsync&kind=command", "q=quokka"], ids=["command", "output"])
def test_a_hit_opened_by_keyboard_has_the_focus_and_is_copied(page, query):
    visit(page, f"/search?{query}")
    page.focus("#query")
    page.keyboard.press("Enter")
    expect(page.locator("article .target")).to_be_focused()
    page.keyboard.press("c")
    assert clipboard(page) == SYNC


def test_keys_start_from_what_is_on_screen(page, crowded):
    visit(page, f"{crowded}/lint")
    page.keyboard.press("j")
    expect(page.locator(".findings a").first).to_be_focused()
    page.locator(".findings a").nth(80).scroll_into_view_if_needed()
    page.keyboard.press("ArrowDown")
    expect(page.locator(".findings a:focus")).to_be_in_viewport()
    expect(page.locator(".findings a").nth(80)).to_be_in_viewport()
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("/note/"))
    settled(page)
    page.keyboard.press("c")
    expect(page.locator("#toast")).to_have_text("There is no command here.")
