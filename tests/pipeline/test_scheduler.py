import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from fieldvault.pipeline.build import build
from fieldvault.pipeline.dag import plan, tasks
from fieldvault.pipeline.sources.inputs import Input
from fieldvault.schemas.records import Reading
from fieldvault.schemas.settings import load_settings
from tests.pipeline.helpers import fill


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:

        def start_process(*command):
            process = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start_process


@pytest.fixture
def port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def scheduler(tmp_path, start, port):
    (tmp_path / "luigi.cfg").write_text("[core]\nlog_level = ERROR\n")
    luigid = start(
        "luigid", "--address", "127.0.0.1", "--port", str(port), "--state-path", tmp_path / "state"
    )
    for _ in range(600):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                break
        time.sleep(0.05)
    return luigid, f"http://127.0.0.1:{port}"


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_two_workers_share_the_parsing_through_luigid(
    workspace, tmp_path, start, scheduler, monkeypatch
):
    _, url = scheduler
    workers = [
        start(sys.executable, "-m", "fieldvault", "worker", "--scheduler", url) for _ in "ab"
    ]
    for worker in workers:
        assert "Waiting for builds" in worker.stderr.readline()
    first, second = workers
    second.send_signal(signal.SIGSTOP)
    real = tasks.parse_batch

    def parse_after_both_workers(*arguments):
        """They take turns, so that neither can have done everything."""
        monkeypatch.setattr(tasks, "parse_batch", real)
        assert "Done: parsing" in first.stderr.readline()
        first.send_signal(signal.SIGSTOP)
        second.send_signal(signal.SIGCONT)
        assert "Done: parsing" in second.stderr.readline()
        first.kill()  # perhaps in the middle of a task, which the build must then do itself
        real(*arguments)

    monkeypatch.setattr(tasks, "parse_batch", parse_after_both_workers)
    monkeypatch.setattr(plan, "_BATCH_BYTES", 4000)
    workspace.configure("[index]\nworkers = 1\n")
    fill(workspace, 60)
    workspace.build(scheduler=url)
    assert tasks.parse_batch is real
    alone = build(load_settings(store=str(tmp_path / "alone")), folders=[workspace.notes])
    assert (
        workspace.vault.snapshot().manifest["database_sha256"] == alone.manifest["database_sha256"]
    )


def test_a_scheduler_that_does_not_answer_is_named(workspace):
    fill(workspace, 1)
    with socket.socket() as ours_but_deaf:
        ours_but_deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{ours_but_deaf.getsockname()[1]}"
        done = workspace.run("index", "--scheduler", url, workspace.notes, status=1)
    assert f"No Luigi scheduler answers at {url}" in done.stderr


def test_a_worker_outlasts_a_scheduler_that_is_down_when_a_build_arrives(
    workspace, start, scheduler
):
    luigid, url = scheduler
    worker = start(sys.executable, "-m", "fieldvault", "worker", "--scheduler", url)
    assert "Waiting for builds" in worker.stderr.readline()
    luigid.kill()
    luigid.wait()
    target = plan.Target("recipe", {}, None)
    note = Input("a.md", "", Reading(), "{}", 0, "file", str(workspace.notes))
    arriving = plan.Plan(workspace.settings, None, target, batches={"batch": [note]})
    plan.write_plan(arriving, workspace.settings.store.candidates)
    assert f"No Luigi scheduler answers at {url}. Still waiting" in worker.stderr.readline()
    assert worker.poll() is None
