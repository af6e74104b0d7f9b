import os
import subprocess
import sys

import pytest

from fieldvault.pipeline.build import build
from fieldvault.pipeline.dag import plan, tasks
from fieldvault.pipeline.dag.diagram import diagram
from fieldvault.schemas.settings import load_settings
from tests.pipeline.helpers import fill
from tests.support import REPOSITORY

KILLED_AFTER = """
import os, sys
from fieldvault.pipeline.build import build
from fieldvault.pipeline.dag import plan, tasks
from fieldvault.schemas.settings import load_settings

plan._BATCH_BYTES = 8000
done = []

@tasks.Task.event_handler(tasks.luigi.Event.SUCCESS)
def count(task):
    done.append(print(task.task_id, flush=True))
    if len(done) == int(sys.argv[1]):
        os.kill(os.getpid(), 9)

build(load_settings(), folders=sys.argv[2:])
"""


def test_the_architecture_page_shows_the_tasks_as_they_are():
    assert diagram() in (REPOSITORY / "docs" / "architecture.md").read_text(encoding="utf-8")


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("finished", [4, 11])
def test_a_killed_build_resumes_where_it_stopped(workspace, tmp_path, monkeypatch, finished):
    workspace.configure("index.workers = 1")
    fill(workspace, 20)
    command = [sys.executable, "-c", KILLED_AFTER, str(finished), workspace.notes]
    before = subprocess.run(command, capture_output=True, text=True).stdout.split()
    assert (len(before), workspace.settings.store.current()) == (finished, None)

    ran = []
    monkeypatch.setattr(plan, "_BATCH_BYTES", 8000)
    monkeypatch.setitem(
        tasks.Task._event_callbacks,
        tasks.Step,
        {tasks.luigi.Event.SUCCESS: [lambda task: ran.append(task.task_id)]},
    )
    resumed = workspace.build()
    after, ran[:] = [*ran], []
    whole = build(load_settings(store=str(tmp_path / "whole")), folders=[workspace.notes])
    assert not {*before} & {*after}
    assert len(before) + len(after) == len(ran)
    assert resumed.manifest["database_sha256"] == whole.manifest["database_sha256"]
