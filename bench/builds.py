"""Building the corpus of writeups, with the gate on, against Command Vault."""

import json
import shutil
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from bench.harness import (
    OUR_BIN,
    data,
    environment,
    in_turn,
    measure,
    print_table,
    rival_bin,
    scratch,
)
from fieldvault.schemas.store import Store


class Contender:
    def __init__(self, folder: Path, program: Path) -> None:
        self.notes = shutil.copytree(
            data("writeups"), folder / "notes", copy_function=shutil.copyfile
        )
        self.output = folder / "output"
        self.program = program
        self.env = environment(
            folder / "home", WRITEUPS=self.notes, VAULT_DB=self.output / "vault.db"
        )
        by_size = sorted(self.notes.rglob("*.md"), key=lambda file: file.stat().st_size)
        self.edited = by_size[len(by_size) // 2]
        self.edits = count()

    def full(self) -> float:
        shutil.rmtree(self.output, ignore_errors=True)
        return self.index(expected=len([*self.notes.rglob("*.md")]))

    def unchanged(self) -> float:
        return self.index(expected=0)

    def after_an_edit(self) -> float:
        with self.edited.open("a", encoding="utf-8") as note:
            note.write(f"\n\n```bash\n$ nmap -p {next(self.edits)} 192.0.2.1\n```\n")
        return self.index(expected=1)

    def index(self, expected: int) -> float:
        cost = measure([self.program, "index"], self.env)
        assert json.loads(cost.stdout)["files_processed"] == expected, cost.stdout
        return cost.seconds

    def megabytes(self) -> float:
        """Return the size of Command Vault's database, or of all the files of our one snapshot."""
        ours = Store(self.output / "vault.db.fieldvault")
        served = [*ours.snapshots.glob("*/*")] or [self.output / "vault.db"]
        return sum(file.stat().st_size for file in served) / 1e6


def main() -> None:
    with scratch() as folder:
        both = (
            Contender(folder / "a", rival_bin() / "vault"),
            Contender(folder / "b", OUR_BIN / "vault"),
        )
        time.sleep(2)  # a fresh file is hashed again by the next build, which no user's old one is
        cases: list[tuple[str, int, Callable[[Contender], float]]] = [
            ("Full build (s)", 7, Contender.full),
            ("Size of the snapshot (MB)", 1, Contender.megabytes),
            ("`index`, nothing changed (s)", 51, Contender.unchanged),
            ("`index` after one edit (s)", 51, Contender.after_an_edit),
        ]
        rows = []
        for name, runs, case in cases:
            theirs, ours = in_turn(runs, *(partial(case, contender) for contender in both))
            rows.append((name, theirs, ours, theirs / ours))
    print_table(("Median", "Command Vault", "Fieldvault", "Ratio"), rows)


if __name__ == "__main__":
    main()
