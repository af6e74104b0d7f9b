"""What meaning costs on the writeups: the first embedding, an edit, a warm query and memory.

The first embedding is a whole `vault index`, on a store that already has its keyword snapshot.
The naive side gives every chunk, cut at 256 tokens, to the same model on all cores. It is timed on
a seeded sample of the chunks and scaled up, and pays for no start-up, storage or gate.
"""

import argparse
import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import apsw
import numpy as np
import onnxruntime
from tokenizers import Padding

from bench.harness import CACHE, OUR_BIN, data, environment, measure, print_table, scratch
from bench.queries import QUESTIONS, TERMS, WARM_UP, Server
from fieldvault.schemas.store import Store
from fieldvault.serve.search.rows import chunk_text
from fieldvault.serve.search.semantic.encoder import MAX_TOKENS, load_tokenizer
from fieldvault.serve.search.semantic.models import noted_model
from fieldvault.serve.snapshot import Snapshot

VAULT = OUR_BIN / "vault"
SAMPLE = 960
COPIES = 10
KEPT_VECTORS = CACHE / "writeup-vectors"


def current(store: Store) -> Snapshot:
    return Snapshot(store.snapshots / str(store.current()))


def naive_seconds(store: Store, batch: int) -> tuple[float, float]:
    snapshot, model = current(store), noted_model(store)
    assert model
    chunks = [*snapshot.db.execute("SELECT document, start, end FROM chunks ORDER BY id")]
    texts = [chunk_text(snapshot, *chunk) for chunk in random.Random(0).sample(chunks, SAMPLE)]
    tokenizer = load_tokenizer(model.tokenizer, MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    # Idle threads would spin, which counts as CPU time and flatters our side.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(model.graph, options)
    wall, cpu = time.perf_counter(), time.process_time()
    for start in range(0, SAMPLE, batch):
        encodings = tokenizer.encode_batch(texts[start : start + batch], padding=Padding())
        ids = np.array([encoding.ids for encoding in encodings])
        mask = np.array([encoding.attention_mask for encoding in encodings])
        session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0})
    scale = len(chunks) / SAMPLE
    return (time.perf_counter() - wall) * scale, (time.process_time() - cpu) * scale


def first_embedding(store: Store, env: Mapping[str, str]) -> None:
    ours = measure([VAULT, "index"], env)
    rows = [["Fieldvault", round(ours.seconds), round(ours.cpu_seconds), "", ""]]
    for name, batch in (("Every chunk, in batches of 32", 32), ("Every chunk, one at a time", 1)):
        wall, cpu = naive_seconds(store, batch)
        shares = f"{ours.seconds / wall:.2f}", f"{ours.cpu_seconds / cpu:.2f}"
        rows.append([name, round(wall), round(cpu), *shares])
    print_table(["First embedding", "Seconds", "CPU seconds", "Our share", "Of CPU"], rows)
    shutil.copytree(store.cache / "vectors", KEPT_VECTORS, dirs_exist_ok=True)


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
        measure([VAULT, "index", "--no-embed", notes], env)
        if options.warm:
            shutil.copytree(KEPT_VECTORS, store.cache / "vectors")
            measure([VAULT, "index"], env)
        else:
            first_embedding(store, env)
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
