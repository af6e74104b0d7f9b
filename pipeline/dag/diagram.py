"""The DAG as a Mermaid diagram, drawn from what its tasks require."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from fieldvault.pipeline.dag.plan import Plan, Target, write_plan
from fieldvault.pipeline.dag.tasks import Judge, Step
from fieldvault.schemas.parts import KEPT_PARTS
from fieldvault.schemas.settings import load_settings
from fieldvault.schemas.store import NOTES


def diagram() -> str:
    """Return the tasks of a full build that has every part, one node for each class."""
    with TemporaryDirectory() as root:
        target = Target("recipe", dict.fromkeys([NOTES, *KEPT_PARTS], "digest"), "model")
        plan = Plan(load_settings(store=root), None, target, batches={"a": [], "b": []})
        edges = [*_edges(Judge(write_plan(plan, Path(root, "candidates"))))]
    return "\n    ".join(["flowchart LR", *dict.fromkeys(edges)])


def _edges(task: Step) -> Iterator[str]:
    for required in task.requires():
        yield from _edges(required)
        yield f"{type(required).__name__} --> {type(task).__name__}"
