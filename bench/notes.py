"""How the notes tools grow: CPU time on a new snapshot, at 5,000 notes and at ten times that."""

import os
import random
import time
from pathlib import Path

from bench.harness import environment, print_table, scratch
from fieldvault.pipeline.build import build
from fieldvault.schemas.settings import load_settings
from fieldvault.serve.notes.operations import OPERATIONS
from fieldvault.serve.snapshot.reader import Vault

SIZES = (5_000, 50_000)
CALLS: dict[str, dict[str, object]] = {
    "vault_read": {"id": "p7/note-157"},
    "vault_read_with_context": {"id": "p7/note-157", "depth": 2},
    "vault_search": {"query": "word12 word345"},
    "vault_list": {},
    "vault_outline": {},
    "vault_tour": {},
    "vault_lint": {},
}
_PER_FOLDER = 20


def write_vault(root: Path, size: int) -> None:
    """Awkward on purpose: every folder has an `overview`, and a tenth of the titles are alike."""
    chance = random.Random(size)

    def words(count: int) -> str:
        return " ".join(f"word{int(chance.paretovariate(0.3)) % 5000}" for _ in range(count))

    for number in range(size):
        name = f"note-{number}" if number % _PER_FOLDER else "overview"
        file = root / f"p{number // _PER_FOLDER}" / f"{name}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        title = words(5) if number % 10 else "Weekly planning meeting"
        links = " ".join(f"[[note-{chance.randrange(size) | 1}]]" for _ in range(3))
        front_matter = f"title: {title}\ntype: research\ntags: [work]\nsummary: {words(2)}"
        file.write_text(f"---\n{front_matter}\n---\n## Notes\n\n{words(40)} [[overview]] {links}\n")


def costs(root: Path) -> dict[str, tuple[float, float]]:
    """By tool: milliseconds for the first call on a snapshot, as after a write, and the second."""
    settings = load_settings(vault=str(root))
    build(settings)
    measured = {}
    for operation in OPERATIONS:
        if (arguments := CALLS.get(operation.tool.name)) is not None:
            vault = Vault(settings)
            marks = [time.process_time()]
            for _ in range(2):
                operation(vault, arguments)
                marks.append(time.process_time())
            measured[operation.tool.name] = 1e3 * (marks[1] - marks[0]), 1e3 * (marks[2] - marks[1])
    return measured


def main() -> None:
    with scratch() as folder:
        variables = environment(folder / "home")
        os.environ.clear()
        os.environ.update(variables)
        for size in SIZES:
            write_vault(folder / str(size), size)
        costs(folder / str(SIZES[0]))  # pays for the imports
        small, large = (costs(folder / str(size)) for size in SIZES)
    print_table(
        ["Tool", *(f"First call, {size:,} notes (ms)" for size in SIZES), "Ratio", "Again (ms)"],
        [
            [
                name,
                f"{first:,.1f}",
                f"{large[name][0]:,.1f}",
                large[name][0] / first,
                f"{large[name][1]:,.1f}",
            ]
            for name, (first, _) in small.items()
        ],
    )


if __name__ == "__main__":
    main()
