import shutil
import socket

import httpx2
import pytest

from tests.serve.web.site import NOTES, OBSIDIAN, add_activity, fill, hostile_note, serving
from tests.support import Workspace

PATIENCE_MS = 60_000
_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def decoy():
    """A listening socket that stands for somebody else's server."""
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.setblocking(False)
        yield listening


def _served(folder, stock):
    workspace = Workspace(folder)
    with pytest.MonkeyPatch.context() as patch:
        # The `home` fixture applies to each test, and this is built before any.
        patch.setenv("HOME", str(workspace.folder))
        patch.setenv("VAULT_CONFIG", str(workspace.folder / "config.toml"))
        patch.setenv("VAULT_EMBED", "0")
        workspace.configure("")
        stock(workspace)
        settings = workspace.settings
    return serving(settings)


@pytest.fixture(scope="session")
def site(tmp_path_factory, decoy):
    """The address of a server with two snapshots, which no test changes."""

    def stock(workspace):
        fill(workspace, {**NOTES, "runbooks/backup.md": "# Backup\n\n```\n$ rsync -a a b\n```\n"})
        hostile = hostile_note(f"http://127.0.0.1:{decoy.getsockname()[1]}")
        fill(workspace, {**NOTES, "payloads.md": hostile})

    with _served(tmp_path_factory.mktemp("site"), stock) as address:
        yield address


@pytest.fixture(scope="session")
def lived_in(tmp_path_factory):
    """And of one with notes from Obsidian, history and conversations."""

    def stock(workspace):
        fill(workspace, {**NOTES, **OBSIDIAN})
        add_activity(workspace)
        fill(workspace, {"adrs/cache.md": NOTES["adrs/cache.md"].replace("never", "seldom")})

    with _served(tmp_path_factory.mktemp("lived-in"), stock) as address:
        yield address


@pytest.fixture
def client(site):
    with httpx2.Client(base_url=site, timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: Playwright's event loop would be in other tests' way."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not program:
        pytest.skip("The browser tests need chromium on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=PATIENCE_MS)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=_OFFLINE)


@pytest.fixture
def page(browser, site):
    """Fails the test if a script throws, or if the content security policy has to step in."""
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(base_url=site, permissions=permissions) as context:
        context.set_default_timeout(PATIENCE_MS)
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda m: "Security Policy" in m.text and faults.append(m.text))
        yield page
    assert faults == []
