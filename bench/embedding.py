"""What meaning costs on the writeups: the first embedding, a search, an edit and memory.

The first embedding is a whole `vault index`, on a store that already has its keyword snapshot.
"""

import argparse
import json
import shutil
import statistics
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import apsw

from bench.harness import (
    CACHE,
    FIRST_RELEASE,
    OUR_BIN,
    data,
    environment,
    first_release_bin,
    in_turn,
    measure,
    print_table,
    scratch,
)
from bench.queries import QUESTIONS, TERMS, WARM_UP, Server
from fieldvault.schemas.store import Store

VAULT = OUR_BIN / "vault"
COPIES = 10
KEPT_VECTORS = CACHE / "writeup-vectors"


def first_embedding(folder: Path, store: Store, env: Mapping[str, str]) -> None:
    old = first_release_bin() / "vault"

    def seconds(program: Path, root: Path) -> float:
        shutil.rmtree(root, ignore_errors=True)
        own = {**env, "VAULT_STORE": str(root)}
        measure([program, "index", "--no-embed", folder / "notes"], own)
        return measure([program, "index"], own).seconds

    before, now = in_turn(
        3, partial(seconds, old, folder / "old-store"), partial(seconds, VAULT, store.root)
    )
    print_table(
        ["First embedding", FIRST_RELEASE, "Now", "Ratio"], [["Seconds", before, now, now / before]]
    )
    shutil.copytree(store.cache / "vectors", KEPT_VECTORS, dirs_exist_ok=True)


def whole_processes(env: Mapping[str, str]) -> None:
    def milliseconds(mode: str, questions: Iterator[str]) -> float:
        cost = measure([VAULT, "find", "--json", "--mode", mode, next(questions)], env)
        assert json.loads(cost.stdout)["mode"] == mode
        return cost.seconds * 1000

    sides = (partial(milliseconds, mode, cycle(QUESTIONS)) for mode in ("keyword", "hybrid"))
    keyword, hybrid = in_turn(5 * len(QUESTIONS), *sides)
    row = ["`vault find QUESTION`", keyword, hybrid, hybrid / keyword]
    print_table(["Whole process", "Keyword (ms)", "Hybrid (ms)", "Ratio"], [row])


def cached_vectors(store: Store) -> int:
    (file,) = (store.cache / "vectors").glob("*.db")
    with closing(apsw.Connection(str(file))) as db:
        return int(db.execute("SELECT count(*) FROM vectors").get)


def one_edit(store: Store, notes: Path, env: Mapping[str, str]) -> None:
    before = cached_vectors(store)
    with max(notes.rglob("*.md"), key=lambda file: file.stat().st_size).open("a") as note:
        note.write("\n```\n\n## Afterword\n\nThe lab was shut down when the work was done.\n")
    seconds = measure([VAULT, "index"], env).seconds
    row = [f"{before:,}", cached_vectors(store) - before, seconds]
    print_table(
        ["Texts in the corpus", "Embedded after an edit to the largest note", "Seconds"], [row]
    )


class Finder(Server):
    def __init__(self, process: subprocess.Popen[bytes], mode: str) -> None:
        super().__init__(process)
        self.pid, self.mode = process.pid, mode

    def search(self, query: str, cursor: str | None = None) -> Any:
        arguments = {"query": query, "mode": self.mode}
        page = self._ask("tools/call", name="vault_find", arguments=arguments)["structuredContent"]
        assert page["mode"] == self.mode, page["notice"]
        return page

    def peak_megabytes(self) -> int | str:
        status = Path(f"/proc/{self.pid}/status")
        if not status.exists():
            return "Linux only"
        return round(int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1000)


@contextmanager
def finder(mode: str, env: Mapping[str, str]) -> Iterator[Finder]:
    pipe = subprocess.PIPE
    with subprocess.Popen([VAULT, "mcp"], env=env, stdin=pipe, stdout=pipe) as process:
        server = Finder(process, mode)
        for query in WARM_UP:
            server.search(query)
        yield server


def warm_queries(corpus: str, env: Mapping[str, str]) -> list[list[object]]:
    """A server for each mode, asked each query once, so that nothing remembered can help."""
    rows: list[list[object]] = []
    with finder("keyword", env) as by_words, finder("hybrid", env) as by_both:
        for name, queries in (("terms", TERMS), ("questions", QUESTIONS)):
            times = [(by_words.milliseconds(q), by_both.milliseconds(q)) for q in queries]
            keyword, hybrid = map(statistics.median, zip(*times, strict=True))
            rows.append([corpus, name, keyword, hybrid, hybrid / keyword, by_both.peak_megabytes()])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warm", action="store_true", help="reuse the last run's vectors")
    options = parser.parse_args()
    with scratch() as folder:
        store, notes = Store(folder / "store"), folder / "notes"
        shutil.copytree(data("writeups"), notes / "0", copy_function=shutil.copyfile)
        env = environment(folder / "home", VAULT_STORE=store.root, VAULT_EMBED=1)
        if options.warm:
            measure([VAULT, "index", "--no-embed", notes], env)
            shutil.copytree(KEPT_VECTORS, store.cache / "vectors")
            measure([VAULT, "index"], env)
        else:
            first_embedding(folder, store, env)
        whole_processes(env)
        one_edit(store, notes, env)
        rows = warm_queries("writeups", env)
        for copy in range(1, COPIES):  # each copy has its own vectors in the snapshot
            shutil.copytree(notes / "0", notes / str(copy))
        measure([VAULT, "index"], env)
        rows += warm_queries(f"{COPIES} copies", env)
    headings = [
        "Corpus",
        "`vault_find`",
        "Keyword (ms)",
        "Hybrid (ms)",
        "Ratio",
        "Hybrid peak (MB)",
    ]
    print_table(headings, rows)


if __name__ == "__main__":
    main()
