"""In a browser: the page tells the truth about its store, whichever program changed it."""

import os
import re
import subprocess

import pytest

from fieldvault.core.errors import CandidateRejected
from fieldvault.pipeline.build import build
from fieldvault.pipeline.embed.model import FEW
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.compare import difference, find_snapshot
from tests.serve.web.browsing import clipboard, expect, title, visit
from tests.serve.web.site import PICTURE, fill, serving, started
from tests.support import need_model

THREE = {f"{name}.md": f"# {name}\n\nAbout {name}.\n" for name in ("ash", "elm", "oak")}


def reject(workspace):
    for path in THREE:
        workspace.write(path, "")
    with pytest.raises(CandidateRejected):
        workspace.build()


def follow_advice(page, holder, folder):
    """Copy the command, and run it in a shell that knows nothing of the store."""
    holder.locator(".copy").first.click()
    env = {name: value for name, value in os.environ.items() if name != "VAULT_STORE"}
    subprocess.run(clipboard(page), shell=True, check=True, cwd=folder, env=env)


def builds(page):
    return page.get_by_role("navigation", name="Builds").get_by_role("link")


def test_an_open_page_tells_of_a_rejection_and_of_a_rollback(page, workspace, home):
    fill(workspace, THREE)
    with serving(workspace.settings) as address:
        visit(page, f"{address}/snapshots")
        banner = page.locator("#problem")
        expect(banner).to_be_hidden()
        reject(workspace)
        expect(banner).to_contain_text("3 of the 3 notes")
        expect(builds(page).first).to_contain_text("rejected")
        expect(page.locator(".gate li", has_text="shrink")).to_contain_text("failed")
        follow_advice(page, banner, home)
        expect(banner).to_be_hidden()
        expect(builds(page).first).to_contain_text("serving")

        workspace.run("snapshot", "rollback")
        expect(banner).to_contain_text("A rollback holds snapshot 1-")
        expect(builds(page).last).to_contain_text("held")
        page.get_by_role("button", name="Hide").click()
        visit(page, address)
        expect(banner).to_be_hidden()
        expect(page.locator("#health")).to_have_text("held")


def test_a_stale_store_says_so_without_interrupting(page, workspace, home):
    fill(workspace, THREE)
    with serving(workspace.settings) as address:
        visit(page, address)
        workspace.write("yew.md", "# Yew\n")
        expect(page.locator("#health")).to_have_text("stale")
        expect(page.locator("#problem")).to_be_hidden()
        page.locator("#health").click()
        follow_advice(page, page.locator("#problem"), home)
        expect(page.locator("#serving")).to_contain_text("4 notes")
        expect(page.locator("#health")).to_be_hidden()


def test_advice_under_serve_acts_on_the_folder_that_is_served(page, tmp_path, home):
    notes = tmp_path / "my notes"
    notes.mkdir()
    (notes / "a.md").write_text("# First\n")
    with started("claude-code-vault", "serve", "--vault", notes, "--port", 0) as address:
        visit(page, f"{address}/note/a")
        (notes / "a.md").write_text("# Second\n")
        expect(title(page)).to_have_text("Second")
        subprocess.run(["vault", "--vault", notes, "snapshot", "rollback"], check=True)
        expect(title(page)).to_have_text("First")
        follow_advice(page, page.locator("#problem"), home)
        expect(title(page)).to_have_text("Second")
    port = address.rpartition(":")[2]
    expect(page.locator("#problem code")).to_have_text(
        f"vault --vault '{notes}' notes serve --port {port} --allow-write"
    )


def test_the_first_steps_and_an_error_name_the_store(page, workspace):
    with serving(workspace.settings) as address:
        visit(page, address)
        named = f"vault --store {workspace.store}"
        expect(page.locator("main code").first).to_have_text(f"{named} index ~/notes")
        fill(workspace, THREE)
        visit(page, f"{address}/comparison?from=9&note=ash")
        expect(page.locator("main code")).to_have_text(f"{named} snapshot list")


@pytest.mark.parametrize("fault", ["missing", "skipped"])
def test_reindex_says_what_the_command_line_says(page, workspace, fault):
    workspace.configure("[index]\nmax_file_bytes = 2000\n")
    fill(workspace, THREE)
    if fault == "missing":
        workspace.notes.rename(workspace.folder / "unmounted")
    else:
        workspace.write("huge.md", "words " * 1000)
    with serving(workspace.settings, may_build=True) as address:
        visit(page, address)
        with page.expect_response("**/api/reindex"):
            page.locator("#reindex").click()
        toast = page.locator("#toast")
        expect(toast).to_contain_text("Serving snapshot")
        shown = toast.inner_text().splitlines()
        expect(page.locator("#problem .badge")).to_have_text([fault])
    said = workspace.run("index").stderr.splitlines()
    assert len(said) > 1 and shown[:-1] == said[:-1]


def test_a_snapshot_is_compared_with_the_last_one_served_that_differs(page, workspace):
    fill(workspace, THREE)
    fill(workspace, {"ash.md": "# ash\n\nAbout keys.\n"})
    workspace.run("snapshot", "rollback")
    with serving(workspace.settings) as address:
        visit(page, f"{address}/snapshots")
        expect(page.get_by_label("Compare with")).to_have_value(re.compile("^2-"))
        workspace.build()
        expect(page.get_by_label("Compare with")).to_have_value(re.compile("^1-"))
        expect(builds(page)).to_have_count(3)
        page.locator(".changes").get_by_role("link", name="ash.md").click()
        expect(page.locator(".comparison del")).to_have_text("About ash.")
        expect(page.locator(".comparison ins mark")).to_have_text("keys")

        fill(workspace, {"elm.md": "# elm\n"})
        visit(page, f"{address}/note/ash")
        page.get_by_role("link", name="Last change").click()
        expect(page.locator(".comparison ins")).to_have_text("About keys.")


def test_comparing_reindexing_and_rolling_back_with_embedding_on(page, workspace, monkeypatch):
    fill(workspace, THREE)
    monkeypatch.setenv("VAULT_EMBED", "1")
    need_model(workspace.settings)
    # More than a build embeds on its way, so a keyword snapshot comes first.
    for number in range(FEW + 1):
        workspace.write(f"fleet/{number}.md", f"Vessel {number} sails the ocean.\n")
    with serving(workspace.settings, may_build=True) as address:
        visit(page, f"{address}/snapshots")
        page.locator("#reindex").click()
        expect(builds(page).first).to_contain_text(re.compile("^3-.*serving.*vectors"))
        expect(page.get_by_label("Compare with")).to_have_value(re.compile("^1-"))
        expect(page.locator("h3").first).to_contain_text(f"{FEW + 1} added")

        visit(page, f"{address}/search?q=ship+at+sea&mode=semantic")
        expect(page.locator(".hit").first).to_contain_text("sails the ocean")
        workspace.run("snapshot", "rollback")
        expect(page.locator(".status")).to_contain_text("The snapshot has no vectors")
        expect(page.locator(".status code").last).to_contain_text(f"--store {workspace.store}")
        page.locator("#reindex").click()
        expect(page.locator("#toast")).to_contain_text("A rollback to 1-")


def test_a_build_rejected_for_a_secret_shows_none_of_its_text(page, workspace, monkeypatch):
    from fieldvault.pipeline.gate import Verdict, secrets

    fill(workspace, THREE)
    monkeypatch.setattr(secrets, "check", lambda _: Verdict(False, "One got through."))
    with pytest.raises(CandidateRejected):
        fill(workspace, {"ash.md": "```\n$ login unmasked\n```\n"})
    rejected = workspace.settings.store.rejected_names()[0]
    with serving(workspace.settings) as address:
        for view in ("/snapshots", f"/comparison?from=1&to={rejected}&note=ash"):
            visit(page, address + view)
            expect(page.locator("main")).to_contain_text("its text is not shown")
            expect(page.locator("main")).not_to_contain_text("unmasked")


def test_a_finding_and_an_error_go_once_their_cause_has(page, workspace):
    fill(workspace, {"a.md": "# Map\n\n![[map.gif]]\n"})
    with serving(workspace.settings) as address:
        visit(page, f"{address}/lint")
        expect(page.locator("main")).to_contain_text("dead-link")
        picture = workspace.write("map.gif", PICTURE)
        expect(page.locator("main")).not_to_contain_text("dead-link")
        picture.unlink()
        visit(page, f"{address}/note/a")
        expect(page.locator(".unfetched")).to_be_visible()
        workspace.write("art/map.gif", PICTURE)
        expect(page.locator(".prose img")).to_have_js_property("naturalWidth", 1)
    page.get_by_role("link", name="Lint").click()
    expect(page.locator("main")).to_contain_text("does not answer")
    with serving(workspace.settings, port=int(address.rpartition(":")[2])):
        expect(page.locator("h1")).to_have_text(re.compile("Lint|Nothing to fix"))
        expect(page.locator("#problem")).to_be_hidden()


def test_notes_of_one_path_in_two_sources_are_told_apart(page, workspace):
    first = fill(workspace, {"todo.md": "# Home\n\nFeed the cat.\n", "other.md": "text"})
    office = workspace.folder / "office"
    office.mkdir()
    (office / "todo.md").write_text("# Office\n\n```\n$ make payroll\n```\n")
    second = build(workspace.settings, folders=[office])
    store = workspace.settings.store
    old, new = (Snapshot(find_snapshot(store, built.snapshot)) for built in (first, second))
    assert difference(old, new)["documents"] == {"added": ["todo.md"], "changed": [], "removed": []}
    with serving(workspace.settings) as address:
        visit(page, f"{address}/snapshots")
        expect(page.locator(".changes .badge")).to_have_text(["added", "added"])
        page.get_by_role("link", name="todo.md:4").click()
        expect(title(page)).to_have_text("Office")
        page.go_back()

        (workspace.notes / "todo.md").unlink()
        (office / "todo.md").write_text("# Office\n\n```\n$ make payroll\n```\n\nBy Friday.\n")
        workspace.build()
        expect(page.locator(".changes .badge")).to_have_text(["changed", "removed"])
        page.locator(".changes a").first.click()
        expect(page.locator(".comparison ins").last).to_have_text("By Friday.")
        page.go_back()
        page.locator(".changes a").last.click()
        expect(page.locator(".comparison del").last).to_have_text("Feed the cat.")
