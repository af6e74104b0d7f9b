"""The picker with 100,000 lines of history, beside a search of the same store."""

import os
import shlex
import shutil
import sys
from functools import partial
from pathlib import Path

from bench import harness
from bench.harness import OUR_BIN, environment, measure
from bench.history import history_file

LINES = 100_000
RUNS = 7


def seconds(command: list[object], env: dict[str, str]) -> float:
    return measure(command, env).seconds


def with_filter(folder: Path, env: dict[str, str]) -> dict[str, str]:
    """Return `env` with an fzf that reads the whole list, matches it and takes the first hit."""
    fzf = shutil.which("fzf") or sys.exit("This benchmark needs fzf on PATH.")
    folder.mkdir()
    wrapper = folder / "fzf"
    # A filter prints the query and the matches, without the empty line that stands for Enter.
    wrapper.write_text(
        f"#!/bin/sh\n{shlex.quote(fzf)} \"$@\" --filter='^make\\ test' | sed -n '1G;1,2p'\n"
    )
    wrapper.chmod(0o700)
    return env | {"PATH": f"{folder}{os.pathsep}{env['PATH']}"}


def main() -> None:
    with harness.scratch() as folder:
        env = environment(folder / "home", VAULT_STORE=folder / "store")
        vault = OUR_BIN / "vault"
        measure([vault, "index", harness.data("writeups")], env)
        measure([vault, "history", "index", history_file(folder, LINES)], env)
        filtering = with_filter(folder / "bin", env)
        commands = {
            "search nmap": ([vault, "search", "nmap"], env),
            "list and match every command": ([vault, "pick"], filtering),
            "complete a tool": ([vault, "shell-init", "zsh", "--complete=vault search -t n"], env),
            "complete a subcommand": ([vault, "shell-init", "zsh", "--complete=vault s"], env),
            "shell-init": ([vault, "shell-init", "zsh"], env),
        }
        medians = harness.in_turn(RUNS, *(partial(seconds, *each) for each in commands.values()))
    harness.print_table(
        ("Whole process", "Seconds", "Times a search"),
        [(name, each, each / medians[0]) for name, each in zip(commands, medians, strict=True)],
    )


if __name__ == "__main__":
    main()
