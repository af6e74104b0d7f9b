import json
import queue
import shutil
import signal
import subprocess
import sys
import time

import pytest

from fieldvault.core.errors import CandidateRejected
from fieldvault.pipeline.sources import watch
from fieldvault.schemas.store import Source


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_vault_watch_promotes_each_edit_until_it_is_interrupted(workspace):
    workspace.write("a.md", "apple")
    workspace.build()
    command = ["vault", "watch", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            for count, name in enumerate(["b.md", "new/folder/c.md"], 2):
                workspace.write(name, name)
                assert json.loads(process.stdout.readline())["totals"]["documents"] == count
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()


def test_vault_watch_with_no_source_says_what_to_run(workspace):
    assert "vault index DIR" in workspace.run("watch", status=1).stderr


def test_a_keyword_request_does_not_wait_for_the_vectors(folder_of, monkeypatch):
    notes = folder_of({"a.md": "apple"})
    embedding, may_finish = queue.Queue(), queue.Queue()
    real_build = watch.build

    def slow_to_embed(settings, *, automatic, embed):
        if embed and embedding.empty():
            embedding.put(True)
            may_finish.get(timeout=60)
        return real_build(notes.settings, automatic=automatic, embed=False)

    monkeypatch.setattr(watch, "build", slow_to_embed)
    outcomes = queue.Queue()
    follower = watch.Follower(notes.settings.overriding({"embedding.enabled": True}), outcomes.put)
    try:
        follower.wait_for_keywords()
        assert outcomes.get(timeout=60).promoted
        notes.write({"b.md": "pear"})
        while not outcomes.get(timeout=60).promoted:
            pass
        assert notes.read(id="b")["content"] == "pear"
        assert not embedding.empty()
    finally:
        may_finish.put(True)
        follower.wait_for_vectors()
        follower.stop()


def test_an_edit_just_before_the_watch_starts_is_seen_though_the_store_is_busy(folder_of):
    notes = folder_of({"a.md": "apple"}).build()
    outcomes = []

    def edit_after_the_first_build(outcome):
        if not outcomes:
            notes.write({"b.md": "pear"})
        outcomes.append(outcome)

    follower = watch.Follower(notes.settings, edit_after_the_first_build)
    for _ in range(1200):
        if any(outcome.promoted for outcome in outcomes):
            break
        (notes.settings.store.root / "query-log.jsonl").write_text("busy")
        time.sleep(0.05)
    follower.stop()
    assert notes.read(id="b")["content"] == "pear"


def test_a_refusal_is_forgotten_once_the_user_has_accepted_the_loss(folder_of):
    notes = folder_of({f"many/{number}.md": "pear" for number in range(20)}).build()
    shutil.rmtree(notes.root / "many")
    follower = watch.Follower(notes.settings, lambda _: None)
    follower.wait_for_keywords()
    follower.stop()
    assert isinstance(follower.problem, CandidateRejected)
    watch.build(notes.settings, allow_shrink=True)
    assert follower.problem is None


@pytest.mark.parametrize(
    ("path", "matters"),
    [
        ("a.md", True),
        ("deleted-folder", True),
        ("image.png", False),
        ("server.log", False),
        (".trash/a.md", False),
        ("store/snapshots/1", False),
    ],
)
def test_only_what_a_build_would_read_wakes_it(workspace, path, matters):
    root = workspace.folder / ".hidden" / "notes"
    root.mkdir(parents=True)
    (root / "image.png").touch()
    (root / "server.log").touch()
    settings = workspace.settings
    settings = settings._replace(store=settings.store._replace(root=root / "store"))
    assert watch._matters(settings, {Source(str(root)): 0}, root / path) is matters
