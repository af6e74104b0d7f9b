"""The checks that a candidate must pass. Each module's `check(trial)` returns a Verdict."""

from importlib import import_module
from pathlib import Path
from typing import Any

import apsw

from fieldvault.pipeline.dag.plan import Plan
from fieldvault.pipeline.gate.check import Trial, Verdict

CHECKS = ("integrity", "secrets", "shrink", "retrieval", "tests")
NEVER_FORCED = ("integrity", "secrets")


def run_check(name: str, plan: Plan, folder: Path) -> dict[str, Any]:
    """The entry of the manifest's `gate`."""
    trial = Trial(plan, folder)
    try:
        verdict: Verdict = import_module(f"{__name__}.{name}").check(trial)
    except apsw.Error as error:
        verdict = Verdict(False, f"The database cannot be read: {error}.", "Use --rebuild.")
    finally:
        trial.close()
    return {"check": name, **verdict._asdict()}
