"""Ten times the corpus, and 50,000 small notes: time per megabyte, memory, and a late page."""

import random
import re
import time
from collections.abc import Callable
from pathlib import Path

from bench.harness import OUR_BIN, data, environment, in_turn, measure, print_table, scratch
from fieldvault.schemas.settings import load_settings
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.tools.writeups.operations import OPERATIONS

_LATE_PAGE = 100


def write_copies(folder: Path, copies: int) -> None:
    """Each copy has its own digits and its own spelling of long words, so that none collapse."""
    corpus = data("writeups")
    for copy in range(copies):
        digits = str.maketrans("0123456789", ("0123456789" * 2)[copy : copy + 10])
        for file in corpus.rglob("*.md"):
            text = file.read_text(encoding="utf-8", errors="replace")
            if copy:
                text = re.sub(r"\b[a-z]{10,}\b", rf"\g<0>{chr(97 + copy)}", text.translate(digits))
            target = folder / f"copy{copy}" / file.relative_to(corpus)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(text, encoding="utf-8")


def write_small_notes(folder: Path, notes: int) -> None:
    chance = random.Random(0)
    sample = "".join(file.read_text("utf-8") for file in sorted(data("notes").rglob("*.md")))
    words = re.findall(r"[a-z]{2,}", sample)
    for number in range(notes):
        title, prose = (" ".join(chance.choices(words, k=length)) for length in (3, 60))
        target = folder / f"{number // 500}" / f"note{number}.md"
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(
            f"---\ntags: [{chance.choice(words)}]\n---\n# {title}\n\nThe shell: {prose} "
            f"[[note{chance.randrange(notes)}]].\n\n```bash\n$ rsync -a {title} {number}\n```\n",
            encoding="utf-8",
        )


def page_costs(store: Path) -> list[float]:
    """Milliseconds for the first page of a broad query, and for the last of a hundred."""
    vault = Vault(load_settings(store=str(store)))
    (search,) = (op for op in OPERATIONS if op.tool.name == "search_knowledge")
    cursor = None
    for _ in range(_LATE_PAGE - 1):
        cursor = search(vault, {"query": "shell", "cursor": cursor})["next_cursor"] or cursor

    def cost(cursor: str | None) -> float:
        started = time.perf_counter()
        search(vault, {"query": "shell", "cursor": cursor})
        return (time.perf_counter() - started) * 1000

    return in_turn(11, lambda: cost(None), lambda: cost(cursor))


def main() -> None:
    cases: list[tuple[str, Callable[[Path, int], None], int]] = [
        ("The corpus", write_copies, 1),
        ("Ten varied copies", write_copies, 10),
        ("5,000 small notes", write_small_notes, 5_000),
        ("50,000 small notes", write_small_notes, 50_000),
    ]
    rows = []
    for name, write, amount in cases:
        with scratch() as folder:
            write(folder / "notes", amount)
            megabytes = sum(file.stat().st_size for file in folder.rglob("*.md")) / 1e6
            env = environment(folder / "home", VAULT_STORE=folder / "store")
            cost = measure([OUR_BIN / "vault", "index", folder / "notes"], env)
            build = cost.seconds, cost.seconds / megabytes, cost.peak_megabytes
            rows.append((name, megabytes, *build, *page_costs(folder / "store")))
    headings = "Input", "MB", "Build (s)", "s per MB", "Largest process (MB)"
    print_table((*headings, "Page 1 (ms)", f"Page {_LATE_PAGE} (ms)"), rows)


if __name__ == "__main__":
    main()
