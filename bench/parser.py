"""How well the parser tells commands from output on a folder of real writeups.

    python -m bench.parser [FOLDER]            recall of prompted lines
    python -m bench.parser [FOLDER] --missed   the prompted lines that did not come back
    python -m bench.parser [FOLDER] --sample   a seeded sample of commands, to label

"Prompted line" is defined here, apart from the parser: a line between fences that starts with one
of the common prompts below and goes on with text.
"""

import random
import re
import time
from collections.abc import Iterator
from pathlib import Path

import click

from bench.harness import DATA, print_table
from fieldvault.core.text import decode
from fieldvault.pipeline.parse.markdown import parse_document
from fieldvault.pipeline.parse.tables import load_tables
from fieldvault.schemas.records import Document, Reading

WRITEUPS = DATA / "writeups"
SAMPLE_SIZE = 200
SEED = 1

PROMPTED = re.compile(
    r"""\s*(?:\(\w+\)\ )?(?:
      \$\s                                      # $
    | └─+[$#]                                   # Kali
    | [\w.-]+@[\w.-]+(?::[~/][^$#]*)?[$#]\s     # user@host:path$
    | \[[\w.-]+@[^\]]+\][$#]                    # [user@host dir]$
    | -?(?:ba)?sh-[\d.]+[$#]                    # bash-5.2$
    | (?:\*Evil-WinRM\*\ )?PS\ [A-Z]:[^>]*>     # PowerShell
    | [A-Z]:\\[^<>]*>                           # cmd
    )\s*(?P<typed>\S.*)""",
    re.VERBOSE,
)
FENCE = re.compile(r"\s*(`{3,}|~{3,})([^`]*)$")


def prompted_lines(text: str) -> Iterator[tuple[int, str]]:
    fence = ""
    for number, line in enumerate(text.split("\n"), 1):
        marks = FENCE.match(line)
        if marks and not fence:
            fence = marks[1]
        elif marks and marks[1].startswith(fence) and not marks[2].strip():
            fence = ""
        elif fence and (prompted := PROMPTED.match(line)):
            yield number, prompted["typed"].strip()


def missed_lines(document: Document) -> Iterator[tuple[int, str]]:
    """A line came back if a command starts on it, or repeats it: a block keeps no repeats."""
    lines = {command.line for command in document.commands}
    texts = {command.text.partition("\n")[0].strip() for command in document.commands}
    for number, typed in prompted_lines(document.text):
        if number not in lines and typed not in texts:
            yield number, typed


@click.command(help=__doc__)
@click.argument("folder", default=WRITEUPS, type=click.Path(exists=True, path_type=Path))
@click.option("--missed", is_flag=True, help="Print the prompted lines that are not commands.")
@click.option("--sample", is_flag=True, help=f"Print {SAMPLE_SIZE} commands, chosen by --seed.")
@click.option("--seed", default=SEED, show_default=True, help="Chooses the sample.")
def main(folder: Path, missed: bool, sample: bool, seed: int) -> None:
    tables = load_tables()
    texts = {
        file.relative_to(folder).as_posix(): decode(file.read_bytes())
        for file in sorted(folder.rglob("*.md"))
    }
    started = time.process_time()
    documents = [parse_document(path, text, "", Reading(), tables) for path, text in texts.items()]
    seconds = time.process_time() - started

    commands = [(document.path, command) for document in documents for command in document.commands]
    misses = [(document.path, *miss) for document in documents for miss in missed_lines(document)]
    if sample:
        for path, command in random.Random(seed).sample(commands, min(SAMPLE_SIZE, len(commands))):
            click.echo(f"{path}:{command.line}\t{command.text!r}")
    elif missed:
        for path, line, typed in misses:
            click.echo(f"{path}:{line}\t{typed!r}")
    else:
        total = sum(1 for text in texts.values() for _ in prompted_lines(text))
        found = total - len(misses)
        megabytes = sum(len(text.encode()) for text in texts.values()) / 1e6
        recall = f"{found:,} of {total:,} ({found / max(total, 1):.2%})"
        print_table(
            ["Files", "MB", "CPU seconds", "Commands", "Prompted lines found"],
            [[len(texts), megabytes, seconds, f"{len(commands):,}", recall]],
        )


if __name__ == "__main__":
    main()
