"""The CPU time that redacting the real writeups takes, beside the first release's."""

import subprocess
import sys
from pathlib import Path

from bench.harness import data, first_release_bin, print_table

ROUNDS = 5
# It times redacting, and then the gate's search of the result.
PROGRAM = """
import pathlib, sys, time
from fieldvault.guard.detect import Detector

texts = [file.read_text("utf-8", "replace") for file in pathlib.Path(sys.argv[1]).rglob("*.md")]
started, detector = time.process_time(), Detector()
redacted = [*map(detector.redact, texts)]
between = time.process_time()
assert not any(map(detector.find, redacted))
print(between - started, time.process_time() - between)
"""


def _seconds(python: Path | str) -> list[float]:
    printed = subprocess.check_output([python, "-I", "-c", PROGRAM, data("writeups")])
    return [*map(float, printed.split())]


def main() -> None:
    pythons = sys.executable, first_release_bin() / "python"
    ours, theirs = zip(*([*map(_seconds, pythons)] for _ in range(ROUNDS)), strict=True)
    rows = []
    for step, name in enumerate(("Redacting", "The gate's search")):
        now, then = (min(run[step] for run in runs) for runs in (ours, theirs))
        rows.append([name, now, then, now / then])
    print_table(["Step", "CPU seconds", "First release", "Ratio"], rows)


if __name__ == "__main__":
    main()
