"""In a browser: notes from Obsidian, explanations, the timeline and conversations."""

import re
import shutil

import pytest

from tests.pipeline.history.helpers import Shell, zsh
from tests.serve.web.browsing import clipboard, expect, settled, visit
from tests.serve.web.site import HOSTILE_IMAGE, LONG_COMMAND, fill, serving
from tests.support import REPOSITORY


def test_a_note_reads_as_it_does_in_obsidian(page, lived_in):
    visit(page, f"{lived_in}/note/garden/plan")
    prose = page.locator(".prose")
    assert not re.search(r"[*=%`]|\[[!^]|\[\[|Sundays|gnomes|struck|moles", prose.inner_text())
    expect(prose.locator(".highlight")).to_have_text("water early")
    expect(prose.locator("p", has_text="押す").locator("strong")).to_have_text(
        ["「設定」", "「保存」"]
    )
    expect(prose.locator(".callout > strong code")).to_have_text("compost --turn")
    page.get_by_text("Why so deep?").click()
    expect(page.get_by_text("Because of moles.")).to_be_visible()
    expect(prose.locator(".embed p")).to_have_text(["Soil › Drainage", "Dig a trench."])
    expect(prose.locator("img").first).to_have_js_property("width", 100)
    expect(prose).to_contain_text("for $5 or $6.")
    above, below = (part.bounding_box() for part in prose.locator("mfrac > *").all())
    assert above["y"] + above["height"] <= below["y"]

    expect(prose.locator(".footnotes li")).to_contain_text(["In May.", "If it rains."])
    page.get_by_role("link", name="Footnote 2").click()
    expect(page.locator(".target")).to_contain_text("If it rains.")
    page.get_by_role("link", name="soil › ^lime").click()
    expect(page.locator(".target")).to_have_text("Add lime in autumn.")
    expect(page.locator(".target")).to_be_in_viewport()


@pytest.mark.parametrize("word", ["moles", "gnomes"], ids=["callout", "comment"])
def test_a_hit_in_something_folded_is_unfolded(page, lived_in, word):
    visit(page, f"{lived_in}/search?q={word}")
    page.locator(".hit-title").click()
    expect(page.locator("article mark")).to_be_in_viewport()


def test_an_svg_is_shown_and_runs_no_script(page, lived_in):
    visit(page, f"{lived_in}/note/garden/plan")
    picture = page.locator(".prose img").last
    expect(picture).to_have_js_property("naturalWidth", 40)
    assert page.evaluate("window.ran") is None
    with page.context.new_page() as alone:
        alone.goto(lived_in + picture.get_attribute("src"))
        expect(alone.locator("rect")).to_have_css("fill", "rgb(0, 128, 0)")
        assert alone.evaluate("window.ran") is None


def test_a_command_is_explained_and_its_blanks_are_filled(page, lived_in):
    visit(page, f"{lived_in}/search?q=ssh&kind=command")
    page.keyboard.press("e")
    panel = page.locator(".explanation")
    expect(panel.locator("div", has_text="-p 2222").locator("dd")).to_contain_text("port")
    expect(panel.get_by_label("IP", exact=True)).to_have_attribute("placeholder", "192.0.2.7")
    panel.get_by_label("IP", exact=True).fill("192.0.2.44")
    panel.get_by_label("USER", exact=True).fill("a;b")
    page.keyboard.press("Enter")
    assert clipboard(page) == r"ssh -p 2222 a\;b@192.0.2.44"
    assert "192.0.2.44" not in page.url + page.evaluate("JSON.stringify(sessionStorage)")

    page.get_by_role("link", name="Timeline").click()
    page.get_by_role("link", name="2023", exact=True).click()
    expect(page.locator(".days a")).to_have_count(3)
    page.get_by_role("link", name="3 commands").click()
    page.get_by_role("button", name="Explain ping").click()
    expect(panel.locator(".command")).to_have_text("ping -c 1 192.0.2.44")
    page.reload()
    expect(panel.locator(".command")).to_have_text("ping -c 1 192.0.2.9")


@pytest.mark.parametrize("view", ["/search?q=word007", "/timeline?day=2023-11-19"])
def test_a_long_command_can_be_seen_whole_and_copied(page, lived_in, view):
    assert len(LONG_COMMAND) > 2200
    visit(page, lived_in + view)
    expect(page.locator("main time").first).to_have_attribute("datetime", re.compile("^2023-11-19"))
    page.get_by_role("button", name="Copy echo").click()
    assert clipboard(page) == LONG_COMMAND
    code, is_cut = page.locator(".command > code"), "code => code.scrollHeight > code.clientHeight"
    assert code.evaluate(is_cut)
    page.get_by_role("button", name="Show all").click()
    expect(code).to_have_text(LONG_COMMAND)
    assert not code.evaluate(is_cut)


def test_the_timeline_goes_by_day_and_folder_and_marks_failures(page, lived_in):
    visit(page, f"{lived_in}/timeline")
    page.get_by_role("link", name="2023", exact=True).click()
    expect(page.locator(".days a")).to_have_count(3)
    page.get_by_role("link", name="3 commands").click()
    expect(page.locator(".day h3")).to_have_text(["/srv/shop", "/srv/pottery"])
    expect(page.locator(".run code")).to_have_text(
        ["ping -c 1 192.0.2.9", "make glaze", "make kiln"]
    )
    expect(page.locator(".run", has_text="exit 2")).to_contain_text("make glaze")
    page.get_by_role("button", name="Failures only").click()
    expect(page.locator(".run code")).to_have_text(["make glaze"])
    page.get_by_role("button", name="2023-11-15").click()
    expect(page.locator(".run code")).to_have_text(["make ferry", "make glaze"])
    page.get_by_label("Folder", exact=True).select_option("/home/me/shop")
    page.reload()
    page.locator(".run").get_by_role("link", name="claude").click()
    expect(page.locator(".target")).to_contain_text("make ferry")


def test_an_open_timeline_shows_what_is_typed_with_no_new_build(page, workspace):
    shell = Shell(workspace)
    shell.index(zsh((0, "make kiln")))
    with serving(workspace.settings) as address:
        visit(page, f"{address}/timeline")
        shell.append(zsh((60, "make glaze")))
        expect(page.locator(".run code")).to_have_text(["make glaze", "make kiln"])


def test_a_hit_from_history_opens_among_its_neighbours(page, lived_in):
    visit(page, f"{lived_in}/search?q=crate7")
    page.locator(".hit-title").first.click()
    expect(page.locator(".target code")).to_have_text("touch crate7")
    expect(page.locator(".target")).to_be_in_viewport()
    page.keyboard.press("ArrowUp")
    page.keyboard.press("c")
    assert clipboard(page) == "touch crate8"
    page.get_by_role("button", name="Show later").click()
    expect(page.locator(".run")).to_have_count(128)

    visit(page, f"{lived_in}/search?q=heron")
    page.locator(".hit-title").click()
    expect(page.locator(".run code")).to_have_text(["echo last", "echo heron", "echo first"])


def test_a_conversation_opens_at_the_hit_with_other_output_folded(page, lived_in):
    visit(page, f"{lived_in}/search?q=pelican")
    page.locator(".hit-title").click()
    expect(page.locator(".target mark")).to_be_in_viewport()
    expect(page.locator(".target")).to_contain_text("exit 2")
    expect(page.locator("[data-speaker=user]", has_text="ferry build")).to_be_in_viewport()
    expect(page.locator("[data-speaker=assistant] .prose strong")).to_have_text("check")
    expect(page.get_by_text("north")).to_be_hidden()
    page.locator(".turn", has_text="ls docks").locator("summary").click()
    page.reload()
    expect(page.get_by_text("north")).to_be_in_viewport()
    page.locator(".target").get_by_role("button", name="Copy make").click()
    assert clipboard(page) == "make ferry"

    first = page.locator(".turn").first.locator(".prose").inner_text()
    page.get_by_role("button", name="Show earlier").click()
    expect(page.locator(".turn")).to_have_count(200)
    settled(page)
    expect(page.get_by_text(first)).to_be_in_viewport()


def test_a_conversation_that_holds_script_stays_text(page, lived_in):
    visit(page, f"{lived_in}/conversations")
    page.get_by_role("link", name="Payloads").click()
    expect(page.locator(".turn")).to_contain_text([HOSTILE_IMAGE, HOSTILE_IMAGE])
    expect(page.locator("main img")).to_have_count(0)
    assert page.evaluate("window.ran") is None


def test_a_command_in_each_format_is_opened_at_its_place(page, workspace):
    shutil.copytree(REPOSITORY / "tests/fixtures/formats", workspace.notes, dirs_exist_ok=True)
    source = f"path = '{workspace.notes}'\ninclude = ['html', 'log', 'py']"
    workspace.configure(f"[[sources]]\n{source}\n")
    fill(workspace, {"tool.py": "# not a heading\ndef *main*():\n"})
    firsts = workspace.vault.snapshot().db.execute(
        "SELECT path, min(line), text FROM commands c JOIN documents d ON d.row = c.document"
        " WHERE path NOT LIKE '%.md' AND path NOT LIKE '%.py' GROUP BY path"
    )
    firsts = {path.rpartition(".")[2]: (path, line, text) for path, line, text in firsts}
    assert firsts.keys() >= {"org", "cheat", "ipynb", "cast", "ctd", "html", "log"}
    with serving(workspace.settings) as address:
        for path, line, text in firsts.values():
            visit(page, f"{address}/note/{path}?line={line}")
            expect(page.locator(".target")).to_be_in_viewport()
            page.keyboard.press("c")
            expect(page.locator(".copied")).to_have_attribute("data-copy", text)
        visit(page, f"{address}/note/tool.py")
        expect(page.locator(".prose pre .t-comment")).to_have_text("# not a heading")
