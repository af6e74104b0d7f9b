"""A new release over an old store, and under an old server."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
import pytest

import fieldvault
from fieldvault.core.errors import VaultError
from fieldvault.pipeline.build import build
from fieldvault.pipeline.dag import recipe
from fieldvault.pipeline.sources import kept_documents
from fieldvault.pipeline.sources.kept_documents import KeptDocument
from fieldvault.pipeline.store import retention
from fieldvault.pipeline.store.health import troubles
from fieldvault.schemas.records import Reading
from tests.pipeline.helpers import commands, fenced
from tests.pipeline.history.helpers import decoded

PASSWORD = "Hunter" + "2-lab"
SERVER = """
import sys
from fieldvault.core.errors import VaultError
from fieldvault.pipeline.build import build
from fieldvault.schemas.settings import load_settings

for _ in sys.stdin:
    try:
        print(build(load_settings(), folders=sys.argv[1:], automatic=True).revision, flush=True)
    except VaultError as error:
        print(error, flush=True)
"""


def test_what_older_rules_stored_is_masked_or_named(workspace, tmp_path, home):
    workspace.configure(f"[redaction]\nexceptions = ['{PASSWORD}']\n")  # as if there were no rule
    workspace.write("clean.md", "Nothing here.")
    clean = workspace.build().snapshot
    workspace.write("a.md", fenced(f"sshpass -p {PASSWORD} ssh box"))
    exposed = workspace.build().snapshot
    retention.set_pinned(workspace.settings.store, exposed, True)
    shutil.rmtree(workspace.notes)
    build(workspace.settings)
    assert PASSWORD.lower() in decoded(workspace.store / "kept")

    workspace.configure("")
    (warning,) = build(workspace.settings).report["warnings"]
    assert commands(workspace.vault) == ["sshpass -p {REDACTED} ssh box"]
    assert (exposed in warning, clean in warning) == (True, False)
    assert PASSWORD.lower() not in decoded(workspace.store / "kept", workspace.store / "cache")
    assert troubles(workspace.settings)[-1].topic == "exposed"
    for line in warning.split("`")[1::2]:
        workspace.run(*shlex.split(line)[1:])
    assert PASSWORD.lower() not in decoded(workspace.store)
    assert "exposed" not in [trouble.topic for trouble in troubles(workspace.settings)]


def test_a_kept_note_is_masked_under_its_markup_unless_its_source_opted_out(workspace):
    text = f"<pre><b>mysql</b> -u root -p{PASSWORD} app</pre>"
    store = workspace.settings.store
    kept_documents.keep(
        store,
        [
            KeptDocument("gone", "a.md", "0" * 64, text),
            KeptDocument("open", "b.md", "1" * 64, "mysql -pOpen-2024", Reading(redact=False)),
        ],
    )
    build(workspace.settings)
    assert PASSWORD.lower() not in decoded(workspace.store)
    assert kept_documents.kept_text(store, "open", "b.md", "1" * 64) == "mysql -pOpen-2024"


def test_a_users_rule_leaves_the_only_copy_of_a_note_as_it_was(workspace):
    workspace.write("a.md", fenced("dig kiln.example"))
    workspace.build()
    shutil.rmtree(workspace.notes)
    build(workspace.settings)
    workspace.configure("[[redaction.rules]]\nname = 'k'\npattern = 'kiln|[0-9a-f]{32}'\n")
    build(workspace.settings)
    assert "kiln" not in commands(workspace.vault)[0]
    workspace.configure("")
    build(workspace.settings)
    assert commands(workspace.vault) == ["dig kiln.example"]


def test_a_server_that_outlives_an_upgrade_says_so_and_builds_nothing(workspace, tmp_path):
    installed = shutil.copytree(Path(fieldvault.__file__).parent, tmp_path / "lib" / "fieldvault")
    env = {"PYTHONPATH": str(installed.parent)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", SERVER, workspace.notes]
    workspace.write("a.md", "Text.")
    with subprocess.Popen(command, env=os.environ | env, cwd=tmp_path, **pipes) as server:

        def ask():
            print(file=server.stdin, flush=True)
            return server.stdout.readline().strip()

        old = ask()
        records = installed / "schemas" / "records.py"
        records.write_bytes(records.read_bytes())  # the same release, installed again
        assert ask() == old
        records.write_text(records.read_text() + "# A later release.\n")
        assert "Restart it" in ask()
        new = workspace.json("index", env=env, cwd=tmp_path)
        assert new["built"] and new["revision"] != old
        workspace.write("a.md", "Edited.")
        assert "Restart it" in ask()
        assert workspace.settings.store.current() == new["snapshot"]


def test_a_later_releases_snapshot_is_replaced_only_when_asked(workspace):
    workspace.write("a.md", "Text.")
    file = workspace.store / "snapshots" / workspace.build().snapshot / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"version": "10.0.0"}))
    workspace.write("a.md", "Edited.")
    with pytest.raises(VaultError, match=r"built by Fieldvault 10\.0\.0"):
        workspace.build(automatic=True)
    assert workspace.build(rebuild=True).promoted


def test_the_recipe_has_the_version_of_each_library_that_reads_or_masks_text():
    graph = grimp.build_graph("fieldvault", include_external_packages=True, cache_dir=None)
    readers = ("fieldvault.pipeline.parse", "fieldvault.guard.detect", "fieldvault.core")
    imported = {
        name
        for module in graph.modules
        if module.startswith(readers)
        for name in graph.find_modules_directly_imported_by(module)
    }
    owners = packages_distributions()
    used = {one.lower().replace("-", "_") for name in imported for one in owners.get(name, ())}
    assert "pyromark" in used
    assert used - {"fieldvault", "filelock", "pyarrow"} <= recipe.LIBRARIES  # these change no text
    assert len(recipe._libraries()) == len(recipe.LIBRARIES)


def test_the_recipe_has_all_code_that_fills_a_text_index():
    package = Path(fieldvault.__file__).parent
    files = [file for folder in package.iterdir() for file in folder.glob("**/*.py")]
    writers = [file for file in files if ".index_rows(" in file.read_text(encoding="utf-8")]
    assert writers
    for file in writers:
        assert file.relative_to(package).as_posix().startswith(recipe.DECIDING)
