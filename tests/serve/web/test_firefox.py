"""The main paths in Firefox, driven by Marionette: Playwright drives only its own build of it."""

import shutil

import pytest

from fieldvault.serve.web.server import listen
from tests.serve.web.site import NOTES, SYNC, fill, serving

marionette = pytest.importorskip("marionette_driver.marionette")
Keys = pytest.importorskip("marionette_driver.keys").Keys
Wait = pytest.importorskip("marionette_driver.wait").Wait

PATIENCE_SECONDS = 60
_PREFERENCES = {
    "network.dns.disabled": True,  # so that it calls nobody
    "dom.events.testing.asyncClipboard": True,
}
_SEEN = """return [...document.querySelectorAll(arguments[0])].filter((element) => {
    const box = element.getBoundingClientRect();
    return element.checkVisibility() && box.bottom > 0 && box.top < innerHeight;
})"""


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def visit(self, address):
        self.driver.navigate(address)
        self.sees("main[aria-busy=false]")

    def sees(self, selector, text=""):
        """Wait until an element with that text is on screen, and return it."""

        def found(driver):
            script = f"{_SEEN}.find((element) => element.textContent.includes(arguments[1]))"
            return driver.execute_script(script, [selector, text])

        return Wait(self.driver, PATIENCE_SECONDS).until(found, message=f"{selector}: {text}")

    def press(self, keys):
        self.driver.actions.sequence("key", "keyboard").send_keys(keys).perform()

    def clipboard(self):
        self.sees("#toast", "Copied")
        return self.driver.execute_async_script("navigator.clipboard.readText().then(arguments[0])")


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = next(filter(None, map(shutil.which, ("firefox", "firefox-esr"))), None)
    if not program:
        pytest.skip("These tests need firefox or firefox-esr on PATH")
    with listen(0) as free:
        port = free.getsockname()[1]
    folder = tmp_path_factory.mktemp("firefox")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(folder))
        driver = marionette.Marionette(
            app="fxdesktop",
            bin=program,
            port=port,
            headless=True,
            prefs=_PREFERENCES,
            workspace=str(folder),
            gecko_log=str(folder / "gecko.log"),
        )
    try:
        driver.start_session()
        driver.set_window_rect(width=1280, height=800)
        yield Firefox(driver)
    finally:
        driver.cleanup()


def test_search_open_copy_and_go_back(firefox, lived_in):
    firefox.visit(lived_in)
    firefox.press("/quokka")
    firefox.press(Keys.ENTER)
    firefox.sees("article .target:focus", "quokka finished")
    firefox.press("c")
    assert firefox.clipboard() == SYNC
    firefox.driver.go_back()
    firefox.sees(".hit mark", "quokka")


def test_back_and_a_reload_keep_a_long_list_and_the_place(firefox, lived_in):
    firefox.visit(f"{lived_in}/search?q=touch")
    firefox.driver.find_element("css selector", ".more").click()
    firefox.sees(".hits li:nth-child(21) :focus")
    firefox.press("j" * 15)
    command = firefox.sees(".hits li:nth-child(36) .hit:focus-within code").text
    firefox.press(Keys.ENTER)
    firefox.sees(".run.target", command)
    for action in (firefox.driver.go_back, firefox.driver.refresh):
        action()
        firefox.sees(".hits li:nth-child(36) .hit:focus-within", command)


def test_a_note_from_obsidian_with_a_blank_filled_in(firefox, lived_in):
    firefox.visit(f"{lived_in}/note/garden/plan")
    firefox.sees(".embed", "Dig a trench.")
    firefox.press("je")
    firefox.sees(".blanks label:nth-child(2) input").send_keys("ann", Keys.ENTER)
    assert firefox.clipboard() == "ssh -p 2222 ann@192.0.2.7"
    above, below = (firefox.sees("mfrac > *", letter).rect for letter in "ab")
    assert above["y"] < below["y"]
    assert firefox.sees(".prose img[src$=svg]").get_property("naturalWidth") == 40


def test_the_other_views(firefox, lived_in):
    firefox.visit(f"{lived_in}/timeline?year=2023")
    firefox.sees(".days a").click()
    firefox.sees(".run[data-failed]", "make glaze")
    firefox.visit(f"{lived_in}/search?q=pelican")
    firefox.sees(".hit-title").click()
    firefox.sees(".turn.target details mark", "pelican")
    firefox.press("g")
    firefox.sees("canvas[aria-busy=false]")
    firefox.press("l")
    firefox.sees(".findings", "[[nowhere]]")
    firefox.press("s")
    firefox.sees(".gate")
    firefox.driver.find_element("link text", "adrs/cache.md").click()
    firefox.sees(".comparison ins mark", "seldom")


def test_hostile_text_runs_nothing_and_a_rollback_is_told(firefox, site, workspace, decoy):
    firefox.visit(f"{site}/note/payloads")
    firefox.sees(".prose", "<script>window.ran = 1</script>")
    assert firefox.driver.execute_script("return window.ran", sandbox=None) is None
    with pytest.raises(BlockingIOError):
        decoy.accept()

    fill(workspace)
    with serving(workspace.settings) as address:
        firefox.visit(f"{address}/note/adrs/cache")
        fill(workspace, {"adrs/cache.md": NOTES["adrs/cache.md"] + "\nOne more thought.\n"})
        firefox.sees(".prose", "One more thought.")
        workspace.run("snapshot", "rollback")
        firefox.sees("#problem", "A rollback holds")
