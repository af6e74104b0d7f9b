"""A command's output as a terminal of a given size receives it."""

import os
import sys

import pytest


def at_terminal(*arguments, rows=24, columns=80, status=None, **env):
    pexpect = pytest.importorskip("pexpect", reason="needs a pseudo-terminal")
    inherited = {k: v for k, v in os.environ.items() if k not in ("LINES", "COLUMNS")}
    child = pexpect.spawn(
        sys.executable,
        ["-m", "fieldvault", *map(str, arguments)],
        env=inherited | {"NO_COLOR": "1"} | env,
        dimensions=(rows, columns),
        encoding="utf-8",
        timeout=120,
    )
    with child:
        printed = child.read().replace("\r\n", "\n")
    assert status in (None, child.exitstatus), printed
    return printed
