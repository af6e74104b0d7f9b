"""Conversations: whether a question finds the right one, and what many of them cost."""

import argparse
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from itertools import count, cycle
from pathlib import Path
from statistics import mean, median
from typing import Any, NamedTuple

from bench import harness
from bench.harness import OUR_BIN, Cost, environment, measure
from bench.transcripts import Step, Writer, append

Search = Callable[..., tuple[float, list[dict[str, Any]]]]


class Question(NamedTuple):
    text: str
    answers: set[str]  # the names of the transcripts


def write_dialogue(dialogue: Path, folder: Path) -> list[Question]:
    """Write a file of bench/dialogues as Claude Code's transcripts, and return its questions."""
    text = dialogue.read_text(encoding="utf-8")
    for number, part in enumerate(text.partition("\n? ")[0].split("@ ")[1:], 1):
        day, *turns = part.splitlines()
        steps = [*map(Step, cycle(("user", "assistant")), turns)]
        noon = datetime.fromisoformat(day).replace(hour=12, tzinfo=UTC)
        append(folder / f"{dialogue.stem}-{number}.jsonl", "claude", steps, int(noon.timestamp()))
    asked = (line.split(maxsplit=3) for line in text.splitlines() if line.startswith("? "))
    return [
        Question(question, {f"{dialogue.stem}-{number}.jsonl" for number in numbers.split(",")})
        for _, numbers, _, question in asked
    ]


def vault(home: Path, *arguments: object, embed: bool = False) -> Cost:
    return measure([OUR_BIN / "vault", *arguments], environment(home, VAULT_EMBED=int(embed)))


@contextmanager
def searching(home: Path) -> Iterator[Search]:
    """Yield a search in a process that stays warm, as a server does. It returns CPU seconds too."""
    command = [sys.executable, "-m", __spec__.name, "--answer"]
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment(home), cwd=harness.REPOSITORY, **pipes) as child:

        def search(query: str, mode: str) -> tuple[float, list[dict[str, Any]]]:
            assert child.stdin and child.stdout
            print(json.dumps({"query": query, "mode": mode}), file=child.stdin, flush=True)
            seconds, page = json.loads(child.stdout.readline())
            assert page["mode"] == mode, page["notice"]
            return seconds, page["results"]

        yield search


def answer() -> None:
    from fieldvault.schemas.settings import load_settings
    from fieldvault.schemas.tools.find import FIND
    from fieldvault.serve.snapshot.reader import Vault
    from fieldvault.serve.tools.toolsets import call

    opened = Vault(load_settings())
    for line in sys.stdin:
        started = time.process_time()
        page = call(FIND, opened, json.loads(line))
        print(json.dumps([time.process_time() - started, page]), flush=True)


def recall(folder: Path) -> None:
    """All the dialogues share one store. A hit counts by its place on the page."""
    home = folder / "dialogues"
    dialogues = sorted(Path(__file__).with_name("dialogues").glob("*.txt"))
    questions = [one for file in dialogues for one in write_dialogue(file, home / "transcripts")]
    vault(home, "conversations", "index", home / "transcripts", embed=True)
    rows = []
    with searching(home) as search:
        for mode in ("keyword", "semantic", "hybrid"):
            right = [
                [Path(hit["path"]).name in answers for hit in search(text, mode)[1]]
                for text, answers in questions
            ]
            rows.append([mode, *(mean(float(any(r[:top])) for r in right) for top in (1, 5))])
    harness.print_table([f"{len(questions)} model-labelled questions", "First", "Top five"], rows)


def at_scale(folder: Path, megabytes: int, runs: int, embed: bool) -> None:
    """Compare stores with that many megabytes of transcripts, with a tenth, and with none."""
    writer, sizes = Writer(), (0, megabytes // 10, megabytes)
    homes = [folder / f"size-{size}" for size in sizes]
    builds, growing = {}, {}
    for size, home in zip(sizes, homes, strict=True):
        shutil.copytree(harness.REPOSITORY / "examples", home / "notes")
        vault(home, "index", home / "notes", embed=embed)
        if size:
            files = writer.fill(home, size * 1_000_000)
            growing[home] = next(file for file in reversed(files) if ".claude" in file.parts)
            builds[size] = vault(home, "--json", "conversations", "index", embed=embed)
    harness.print_table(
        ["First build", "Conversations", "Turns and commands", "Seconds", "CPU seconds", "Peak MB"],
        [
            [
                f"{size:,} MB",
                f"{(stated := json.loads(cost.stdout))['conversations']:,}",
                f"{stated['turns'] + stated['commands']:,}",
                *(round(value) for value in cost[:3]),
            ]
            for size, cost in builds.items()
        ],
    )
    numbers = count()

    def edit(home: Path) -> Cost:
        (home / "notes" / "edited.md").write_text(f"# Edited\n\nVersion {next(numbers)}.\n")
        return vault(home, "index", embed=embed)

    def talk(home: Path) -> Cost:
        steps = [Step("user", f"Question {next(numbers)}"), Step("command", "make", "ok")]
        append(growing[home], "claude", steps, int(time.time()) + next(numbers))
        return vault(home, "index", embed=embed)

    rows: list[list[object]] = []
    for label, change, base in (("A note's edit", edit, 0), ("A new turn", talk, 1)):
        rounds = [(change(homes[base]), change(homes[2])) for _ in range(runs)]
        for unit, place in (("seconds", 0), ("CPU seconds", 1)):
            less, more = (median(pair[side][place] for pair in rounds) for side in (0, 1))
            rows.append([f"{label}, {unit}", f"{sizes[base]:,} MB", less, more, more / less])
    with ExitStack() as stack:
        searches = [stack.enter_context(searching(home)) for home in homes[1:]]
        for mode in ("keyword", "hybrid") if embed else ("keyword",):
            for label, length in (("two words", 2), ("a sentence", 10)):
                queries = [" ".join(writer.words(length)) for _ in range(10 * runs)]
                timed = [[search(query, mode)[0] for search in searches] for query in queries]
                less, more = (1000 * median(times) for times in zip(*timed, strict=True))
                name = f"A warm {mode} search for {label}, CPU ms"
                rows.append([name, f"{sizes[1]:,} MB", less, more, more / less])
    harness.print_table(["Step", "Compared with", "There", f"With {megabytes:,} MB", "Ratio"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000, help="0 leaves the costs out")
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--embed", action="store_true", help="measure the costs with vectors")
    parser.add_argument("--no-recall", action="store_true", help="leave the questions out")
    parser.add_argument("--answer", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.answer:
        answer()
        return
    with harness.scratch() as folder:
        if not options.no_recall:
            recall(folder)
        if options.megabytes:
            at_scale(folder, options.megabytes, options.runs, options.embed)


if __name__ == "__main__":
    main()
