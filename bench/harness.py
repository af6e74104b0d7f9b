"""What the benchmarks share: scratch homes, Command Vault's environment, timing and tables."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

REPOSITORY = Path(__file__).parent.parent
CACHE = REPOSITORY / ".bench"
DATA = Path(os.environ.get("BENCH_DATA", REPOSITORY.parent / "shared" / "data"))
OUR_BIN = Path(sys.executable).parent
RIVAL = "command-vault-mcp==0.9.1"
FIRST_RELEASE = "9eff0dc"
_MODELS = os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface"))


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float  # of the largest process
    stdout: str


def data(relative: str) -> Path:
    if not (DATA / relative).exists():
        sys.exit(f"{DATA / relative} is missing. Set BENCH_DATA to the folder of corpora.")
    return DATA / relative


def rival_bin() -> Path:
    """Return the folder of Command Vault's programs."""
    return _installed("command-vault", RIVAL)


def first_release_bin() -> Path:
    """Return the folder of the programs of Fieldvault's first release."""
    return _installed(FIRST_RELEASE, f"git+{REPOSITORY.resolve().as_uri()}@{FIRST_RELEASE}")


def _installed(name: str, requirement: str) -> Path:
    folder = CACHE / name
    if not (folder / "bin" / "vault").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", requirement], check=True)
    return folder / "bin"


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="fieldvault-bench-") as folder:
        yield Path(folder)


def environment(home: Path, **variables: object) -> dict[str, str]:
    """A scratch home, none of the user's settings, and keyword mode unless VAULT_EMBED is given."""
    home.mkdir(parents=True, exist_ok=True)
    foreign = ("VAULT", "WRITEUPS", "XDG_", "DBUS_", "ANTHROPIC", "HISTFILE")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    ours = {"HOME": home, "HF_HOME": _MODELS, "VAULT_EMBED": 0, **variables}
    return kept | {name: str(value) for name, value in ours.items()}


def measure(command: Sequence[object], env: Mapping[str, str], stdin: bytes = b"") -> Cost:
    """One whole process, which must succeed."""
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out:
        given.write(stdin)
        given.seek(0)
        started = time.perf_counter()
        words = [str(word) for word in command]
        with subprocess.Popen(
            words, env=env, stdin=given, stdout=out, stderr=subprocess.PIPE
        ) as child:
            assert child.stderr
            complaint = child.stderr.read()
            _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            sys.exit(f"{' '.join(words)} failed:\n{complaint.decode()}")
        out.seek(0)
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return Cost(seconds, usage.ru_utime + usage.ru_stime, megabytes, out.read().decode())


def in_turn(runs: int, *contenders: Callable[[], float]) -> list[float]:
    """The median of each. They alternate, so that the machine's moods fall on all alike."""
    rounds = [[contender() for contender in contenders] for _ in range(runs)]
    return [statistics.median(samples) for samples in zip(*rounds, strict=True)]


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """As Markdown, ready for docs/figures.md."""
    cells = [
        [f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows
    ]
    for row in [headings, ["---"] * len(headings), *cells]:
        print(f"| {' | '.join(row)} |", flush=True)
    print()
