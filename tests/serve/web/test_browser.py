import re

import pytest

from tests.serve.web.browsing import clipboard, expect, title, visit
from tests.serve.web.site import NOTES, SYNC, fill, serving


def test_a_typed_search_opens_the_note_at_its_line_and_back_returns(page):
    visit(page, "/")
    page.keyboard.press("/")
    page.keyboard.type("quokka")
    page.keyboard.press("Enter")
    expect(title(page)).to_have_text("Backup")
    expect(page.locator(".target")).to_have_text("quokka finished")
    expect(page.locator(".target mark")).to_be_in_viewport()
    page.go_back()
    expect(page.locator(".hit mark")).to_have_text("quokka")
    page.go_back()
    expect(page.locator("h1")).to_have_text("Your vault")


def test_a_slow_answer_never_replaces_a_later_one(page):
    page.route(re.compile(r"/ui/search.*q=wombat"), lambda _: None)  # never answered
    visit(page, "/")
    with page.expect_request(re.compile("q=wombat")):
        page.fill("#query", "wombat")
    with page.expect_event("requestfailed", lambda request: "wombat" in request.url):
        page.fill("#query", "quokka")
    expect(page.locator(".hit mark")).to_have_text("quokka")


def test_filters_narrow_the_hits_and_survive_a_reload(page):
    visit(page, "/search?q=thumbnails")
    expect(page.locator(".hit")).to_have_count(1)
    page.get_by_role("button", name="Include deprecated").click()
    expect(page.locator(".hit")).to_have_count(2)
    page.fill("#query", "rsync")
    page.get_by_role("button", name="Commands").click()
    expect(page.locator(".hit .badge")).to_have_text(["command"])
    page.reload()
    expect(page.locator(".hit .badge")).to_have_text(["command"])
    page.get_by_label("Folder", exact=True).select_option("adrs")
    expect(page.locator(".status")).to_contain_text("Nothing matches")


def test_a_command_is_copied_whole_and_without_its_prompt(page):
    visit(page, "/note/runbooks/backup")
    page.get_by_role("button", name="Copy rsync").click()
    assert clipboard(page) == SYNC


def test_a_hit_is_copied_from_the_keyboard(page):
    visit(page, "/search?q=rsync&kind=command")
    page.focus("#query")
    page.keyboard.press("ArrowDown")
    expect(page.locator(".hit-title")).to_be_focused()
    page.keyboard.press("c")
    assert clipboard(page) == SYNC


def test_links_lead_to_headings_and_back(page):
    visit(page, "/note/overview")
    expect(page.locator(".facts .badge").first).to_have_text("draft")
    expect(page.locator(".properties a")).to_have_text("backup")
    expect(page.locator(".dead")).to_have_text("nowhere")
    page.get_by_role("link", name="restoring").click()
    expect(page.get_by_role("heading", name="Restore steps")).to_be_in_viewport()
    page.locator("section", has_text="Linked from").get_by_role("link").click()
    expect(title(page)).to_have_text("Overview")


def test_the_tree_works_by_keyboard_whatever_a_file_is_called(page):
    visit(page, "/")
    for key in ["f", "ArrowLeft", "ArrowDown", "ArrowRight", "Enter"]:
        page.keyboard.press(key)
    expect(title(page)).to_have_text("Odd name")
    expect(page.get_by_role("treeitem", name="Cache")).to_have_count(0)
    page.reload()
    expect(page.get_by_role("treeitem", selected=True)).to_contain_text("Odd name")


def test_a_note_that_holds_script_runs_nothing_and_fetches_nothing(page, decoy):
    for address in ["/search?q=payloads", "/lint", "/graph?note=payloads", "/note/payloads"]:
        visit(page, address)
        expect(page.locator("main")).to_contain_text("<img src=x onerror=")
        expect(page.locator("main :is(script, iframe, img, i)")).to_have_count(0)
        assert page.evaluate("window.ran") is None
    expect(page.locator(".prose")).to_contain_text("<script>window.ran = 1</script>")
    schemes = page.locator(".prose a").evaluate_all("links => links.map(a => a.protocol)")
    assert set(schemes) == {"http:"}
    with pytest.raises(BlockingIOError):
        decoy.accept()


def test_a_picture_beside_the_notes_is_shown(page):
    visit(page, "/note/adrs/cache")
    expect(page.locator(".prose img")).to_have_js_property("naturalWidth", 1)


def test_the_graph_opens_a_note_beside_it_by_keyboard_and_by_click(page):
    visit(page, "/graph")
    canvas = page.locator("canvas")
    expect(canvas).to_have_attribute("aria-busy", "false")
    expect(page.locator(".stage footer")).to_contain_text("3 notes · 3 links")
    page.get_by_label("Find a note in the graph").fill("cach")
    page.keyboard.press("Enter")
    expect(title(page)).to_have_text("Cache")

    # The selected note is in the middle, so after a drag it is where the drag ended.
    box = canvas.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 40, y + 150, steps=3)
    page.mouse.up()
    page.mouse.wheel(0, -300)
    page.keyboard.press("Escape")
    expect(title(page)).to_have_count(0)
    page.mouse.click(x + 40 + (canvas.bounding_box()["width"] - box["width"]) / 2, y + 150)
    expect(title(page)).to_have_text("Cache")

    page.locator(".beside .margin").get_by_role("link", name="Overview").click()
    expect(page).to_have_url(re.compile(r"/graph\?note=overview"))
    expect(title(page)).to_have_text("Overview")


def test_the_approximate_repulsion_is_close_to_the_exact_one(page):
    points = [complex(n**0.5 * 20, 0) * 1j ** (n * 1.528) for n in range(1, 401)]
    visit(page, "/")
    pushes = page.evaluate(
        """async (flat) => {
            const { repel } = await import("/static/js/graph/quadtree.js");
            const velocity = new Float32Array(flat.length);
            repel(Float32Array.from(flat), velocity, 1);
            return [...velocity];
        }""",
        [part for point in points for part in (point.real, point.imag)],
    )
    exact = [sum(1 / (a - b).conjugate() for b in points if b != a) for a in points]
    errors = [abs(complex(*pushes[2 * n : 2 * n + 2]) - push) for n, push in enumerate(exact)]
    assert sum(errors) < 0.05 * sum(map(abs, exact))


def test_lint_filters_by_rule_and_leads_to_the_line(page):
    visit(page, "/lint")
    expect(page.locator(".findings")).to_contain_text("orphan-note")
    page.get_by_label("Rules").get_by_text("dead-link").click()
    expect(page.locator(".findings")).not_to_contain_text("orphan-note")
    page.get_by_text("[[nowhere]] names no note").click()
    expect(page.locator(".target")).to_contain_text("nowhere")


def test_snapshots_show_their_gate_and_what_changed(page):
    visit(page, "/snapshots")
    expect(page.locator(".gate li", has_text="secrets")).to_contain_text("passed")
    expect(page.locator(".changes li", has_text="added").first).to_contain_text("payloads.md")
    expect(page.locator(".changes del")).to_have_text("rsync -a a b")
    page.locator(".snapshots nav a").last.click()
    expect(page.locator("main")).to_contain_text("No earlier snapshot")


def test_the_theme_is_remembered(page):
    visit(page, "/")
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.get_by_role("button", name="Dark theme").click()
    page.reload()
    expect(page.get_by_role("button", name="Dark theme", pressed=True)).to_be_visible()
    expect(page.locator("body")).not_to_have_css("background-color", light)


def test_the_page_follows_a_store_from_nothing_through_an_edit(page, workspace):
    with serving(workspace.settings) as address:
        visit(page, f"{address}/note/adrs/cache")
        expect(page.locator("h1")).to_have_text("Nothing is indexed yet")
        fill(workspace)
        expect(title(page)).to_have_text("Cache")
        fill(workspace, {"adrs/cache.md": NOTES["adrs/cache.md"] + "\nOne more thought.\n"})
        expect(page.locator(".prose")).to_contain_text("One more thought.")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
