"""Builds broken at the worst moments. `make soak` kills 200 of them."""

import errno
import os
import random
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from fieldvault.core.errors import VaultError
from fieldvault.pipeline.store.lock import build_lock
from tests.pipeline.helpers import call, fenced, fill

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and limits")
# Tiny batches give a tiny vault child processes too.
MAIN = """
from fieldvault.cli import main as cli
from fieldvault.pipeline.dag import plan
plan._BATCH_BYTES = 8000
cli.main()
"""
INDEX = [sys.executable, "-c", MAIN, "index"]
MARKED = 6


def mark(workspace, generation):
    for number in range(MARKED):
        workspace.write(f"marked{number}.md", fenced(f"beacon generation{generation} {number}"))


def generation_served(vault):
    """All of one generation, or an assertion fails."""
    hits = call(vault, "search_commands", query="beacon")["results"]
    (generation,) = {hit["raw_command"].split()[1] for hit in hits}
    assert len(hits) == MARKED
    return int(generation.removeprefix("generation"))


def litter(workspace):
    return [*workspace.store.glob("candidates/*"), *workspace.store.rglob("*.partial")]


@contextmanager
def readers(workspace):
    """One that stays open, as a server does, and one that starts anew each time."""
    stop, faults, answers = threading.Event(), [], []

    def read(vault_to_ask):
        while not stop.wait(0.01):
            try:
                answers.append(generation_served(vault_to_ask()))
            except Exception as error:
                faults.append(error)

    server = workspace.vault
    threads = [
        threading.Thread(target=read, args=[ask])
        for ask in (lambda: server, lambda: workspace.vault)
    ]
    for thread in threads:
        thread.start()
    try:
        yield answers
    finally:
        stop.set()
        for thread in threads:
            thread.join()
    assert faults == []


def wait_until_gone(group):
    """Orphans must leave by themselves. One that has died unreaped holds nothing."""
    for _ in range(500):
        listing = subprocess.run(["ps", "-A", "-o", "pgid=,stat="], capture_output=True, text=True)
        rows = [line.split() for line in listing.stdout.splitlines()]
        if not [state for pgid, state in rows if int(pgid) == group and state[0] != "Z"]:
            return
        time.sleep(0.01)
    os.killpg(group, signal.SIGKILL)
    pytest.fail("a child outlived its build")


def test_killed_builds_never_fail_or_mix_an_answer(workspace):
    workspace.configure("[snapshots]\nkeep = 2\n")
    fill(workspace, 8)
    mark(workspace, 0)
    workspace.build()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "start_new_session": True}
    chance, wanted = random.Random(7), int(os.environ.get("SOAK_KILLS", 4))
    killed = generation = promoted_first = 0
    with readers(workspace) as answers:
        spans = {}
        for flags in ((), ("--rebuild", "--workers", "2")):
            mark(workspace, generation := generation + 1)
            started = time.monotonic()
            subprocess.run([*INDEX, *flags], check=True, **quiet)
            spans[flags] = time.monotonic() - started
        while killed < wanted:
            mark(workspace, generation := generation + 1)
            flags = chance.choice(sorted(spans))
            build = subprocess.Popen([*INDEX, *flags], **quiet)
            time.sleep(spans[flags] * chance.uniform(0.3, 1.05))  # the start is only imports
            build.kill()
            assert build.wait() in (0, -signal.SIGKILL)
            wait_until_gone(build.pid)
            killed += build.returncode != 0
            promoted_first += (
                build.returncode != 0 and generation_served(workspace.vault) == generation
            )
            workspace.build()
            assert generation_served(workspace.vault) == generation
    mark(workspace, generation + 1)
    workspace.build()
    assert litter(workspace) == []
    assert len(set(answers)) > 1
    print(f"\n{killed} killed, {promoted_first} of them after promoting; {len(answers):,} answers")


def test_a_failure_at_each_sync_and_rename_leaves_a_whole_snapshot(workspace, monkeypatch):
    mark(workspace, 0)
    workspace.build()
    countdown = [0]

    def failing(real):
        def call_or_fail(*arguments, **options):
            countdown[0] -= 1
            if countdown[0] == 0:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return real(*arguments, **options)

        return call_or_fail

    for name in ("fsync", "rename", "replace"):
        monkeypatch.setattr(os, name, failing(getattr(os, name)))
    outcomes = []
    while countdown[0] <= 0:
        step = countdown[0] = len(outcomes) + 1
        mark(workspace, step)
        try:
            workspace.build()
        except (VaultError, OSError) as error:
            assert "No space left" in str(error)
        outcomes.append(generation_served(workspace.vault) - step)
        left, countdown[0] = countdown[0], 0
        workspace.build()
        assert generation_served(workspace.vault) == step
        countdown[0] = left
    assert len(outcomes) > 15
    assert set(outcomes) == {-1, 0}
    assert litter(workspace) == []


def test_a_write_that_does_not_fit_fails_the_build_alone(workspace):
    import resource

    mark(workspace, 0)
    workspace.build()
    mark(workspace, 1)
    for limit in (500, 50_000):  # too little for the plan, and then for the database
        cap = lambda limit=limit: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))  # noqa: E731
        assert "Error: " in workspace.run("index", status=1, preexec_fn=cap).stderr
        assert generation_served(workspace.vault) == 0
    workspace.build()
    assert (generation_served(workspace.vault), litter(workspace)) == (1, [])


@pytest.fixture
def small_disk(workspace):
    workspace.store.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", workspace.store]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("cannot mount a small disk here")
    yield workspace.store
    subprocess.run(["umount", "--lazy", workspace.store], check=True)


def test_a_full_disk_fails_the_build_alone(workspace, small_disk):
    mark(workspace, 0)
    workspace.build()
    filler = Path(small_disk, "filler")
    for generation, spare in enumerate((0, 8_192, 30_000, 100_000), 1):
        mark(workspace, generation)
        status = os.statvfs(small_disk)
        filler.write_bytes(bytes(status.f_bavail * status.f_frsize - spare))
        with pytest.raises((VaultError, OSError), match=r"No space left|disk is full"):
            workspace.build()
        assert generation_served(workspace.vault) == generation - 1
        filler.unlink()
        workspace.build()
        assert generation_served(workspace.vault) == generation


def test_a_second_build_says_who_holds_the_store_and_waits(workspace):
    mark(workspace, 0)
    with build_lock(workspace.settings.store):
        second = subprocess.Popen(
            [*INDEX, workspace.notes], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )
        assert f"Waiting for process {os.getpid()}" in second.stderr.readline()
        assert workspace.settings.store.current() is None
    second.communicate()
    assert (second.returncode, generation_served(workspace.vault)) == (0, 0)
