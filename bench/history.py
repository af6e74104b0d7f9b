"""Importing shell history: speed beside Command Vault, memory, and what later builds cost."""

import argparse
import json
import random
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from statistics import median

from bench import harness
from bench.harness import OUR_BIN, Cost, environment, measure

_WORDS = ("harbour", "ferry", "beacon", "tide", "quay", "buoy", "anchor", "pilot")
_SHAPES = (
    "nmap -sC -sV -p {port} 10.10.{a}.{b} -oA scans/{word}{n}",
    "curl -s https://{word}.example/api/{n} | jq '.items[] | .name'",
    "ssh -p {port} {word}@host{n}.example",
    "ffuf -u http://{word}{n}.example/FUZZ -w lists/common.txt -mc 200",
    "mysql -h db{n}.example -u {word} -p{word}{port}x shop",
    'git commit -m "Fix the {word} ({n})"',
    "docker run --rm -it {word}:{n} sh",
    "rsync -a {word}{n}/ backup/",
    "make test",
    "cd {word}",
)
_SHORT_AND_LONG = (1000, 500_000)


def lines(first: int, number: int) -> Iterator[str]:
    """Made up, and harder than real history: four lines in five are a command not seen before."""
    chance = random.Random(first)
    for n in range(first, first + number):
        values = {"a": n % 251, "b": n % 241, "port": chance.randrange(1, 65536), "n": n}
        command = chance.choice(_SHAPES).format(word=chance.choice(_WORDS), **values)
        yield f": {1_600_000_000 + 30 * n}:0;{command}\n"


def history_file(folder: Path, number: int) -> Path:
    file = folder / f"zsh_history_{number}"
    with file.open("w", encoding="utf-8") as stream:
        stream.writelines(lines(0, number))
    return file


def vault(program: Path, home: Path, *arguments: object) -> Cost:
    return measure([program / "vault", *arguments], environment(home, VAULT_DB=home / "vault.db"))


def beside_command_vault(folder: Path, number: int, runs: int) -> None:
    file = history_file(folder, number)
    homes = (folder / f"home-{n}" for n in count())
    kept = {}
    cpu: dict[Path, list[float]] = {OUR_BIN: [], (rival := harness.rival_bin()): []}

    def seconds(program: Path) -> float:
        cost = vault(program, next(homes), "history", "index", file)
        kept[program] = json.loads(cost.stdout)["commands_added"]
        cpu[program].append(cost.cpu_seconds)
        return cost.seconds

    ours, theirs = harness.in_turn(runs, lambda: seconds(OUR_BIN), lambda: seconds(rival))
    harness.print_table(
        [f"Import {number:,} lines", "Seconds", "CPU seconds", "Commands kept", "Times as fast"],
        [
            ["Fieldvault", ours, median(cpu[OUR_BIN]), f"{kept[OUR_BIN]:,}", theirs / ours],
            ["Command Vault 0.9.1", theirs, median(cpu[rival]), f"{kept[rival]:,}", 1],
        ],
    )


def ten_new_lines(folder: Path, runs: int) -> None:
    """What a change costs on a long history, beside the same change on a short one."""
    cpu: dict[int, list[float]] = {size: [] for size in _SHORT_AND_LONG}
    files = {size: history_file(folder, size) for size in cpu}
    for size, file in files.items():
        vault(OUR_BIN, folder / f"change-{size}", "history", "index", file)

    def seconds(size: int) -> float:
        with files[size].open("a", encoding="utf-8") as stream:
            stream.writelines(lines(size + 10 * len(cpu[size]), 10))
        cost = vault(OUR_BIN, folder / f"change-{size}", "index")
        cpu[size].append(cost.cpu_seconds)
        return cost.seconds

    short, long = cpu
    walls = harness.in_turn(runs, lambda: seconds(short), lambda: seconds(long))
    harness.print_table(
        ["Ten new lines on", "Seconds", "CPU seconds", "Times the first (target 2.5)", "In CPU"],
        [
            [f"{size:,}", wall, median(spent), wall / walls[0], median(spent) / median(cpu[short])]
            for (size, spent), wall in zip(cpu.items(), walls, strict=True)
        ],
    )


def at_size(folder: Path, number: int) -> None:
    file, home = history_file(folder, number), folder / f"size-{number}"
    costs = {"Import": vault(OUR_BIN, home, "history", "index", file)}
    costs["`vault index`, unchanged"] = vault(OUR_BIN, home, "index")
    with file.open("a", encoding="utf-8") as stream:
        stream.writelines(lines(number, 10))
    costs["`history search rsync`, 10 lines fresh"] = vault(
        OUR_BIN, home, "history", "search", "rsync"
    )
    costs["`vault index`, 10 new lines"] = vault(OUR_BIN, home, "index")
    costs["`history search rsync`"] = vault(OUR_BIN, home, "history", "search", "rsync")
    costs["`history clear`"] = vault(OUR_BIN, home, "history", "clear", "--confirm")
    harness.print_table(
        [f"{number:,} lines", "Seconds", "CPU seconds", "Peak MB"],
        [
            [step, cost.seconds, cost.cpu_seconds, round(cost.peak_megabytes)]
            for step, cost in costs.items()
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=7, help="of the comparisons; 0 leaves them out")
    parser.add_argument("--sizes", type=int, nargs="*", default=[100_000, 1_000_000])
    options = parser.parse_args()
    with harness.scratch() as folder:
        if options.runs:
            beside_command_vault(folder, 100_000, options.runs)
            ten_new_lines(folder, options.runs)
        for number in options.sizes:
            at_size(folder, number)


if __name__ == "__main__":
    main()
