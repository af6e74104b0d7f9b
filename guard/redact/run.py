"""Running a program with its aliases resolved and its output redacted."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from queue import Empty, Queue
from typing import IO

from fieldvault.guard.redact.conceal import Concealer
from fieldvault.guard.redact.placeholders import resolved
from fieldvault.guard.redact.stream import JsonLinesRedactor, StreamRedactor
from fieldvault.guard.shell.rewrite import VARIABLE, Rewriter, script_index

QUIET_SECONDS = 0.25
_READ_BYTES = 1 << 16

_Chunks = Queue[tuple[int, bytes]]  # the stream's number, and no bytes at its end


def resolve(
    arguments: Sequence[str], environment: Mapping[str, str], values: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    """Put the values in the arguments and variables. A shell's script gets variables instead."""
    command = [resolved(argument, values) for argument in arguments]
    variables = {name: resolved(text, values) for name, text in environment.items()}
    if (index := script_index(arguments)) is not None:
        script = Rewriter(arguments[index], [], values)
        variables |= {VARIABLE.format(alias): values[alias] for alias in script.aliases}
        command[index] = script.with_variables()
    return command, variables


def run(
    command: list[str], environment: dict[str, str], concealer: Concealer, json_lines: bool = False
) -> int:
    """Run `command`, relay its output redacted, and return its status as a shell would."""
    pipe = subprocess.PIPE
    output = (JsonLinesRedactor if json_lines else StreamRedactor)(concealer)
    with subprocess.Popen(command, env=environment, stdout=pipe, stderr=pipe) as child:
        # The terminal sends an interrupt to the child as well, and its last words are wanted.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: child.terminate())
        chunks: _Chunks = Queue(maxsize=16)
        for number, source in enumerate((child.stdout, child.stderr)):
            threading.Thread(target=_read, args=(source, number, chunks), daemon=True).start()
        try:
            _relay(chunks, dict(enumerate((output, StreamRedactor(concealer)))))
        except BaseException:
            child.terminate()
            raise
    return child.returncode if child.returncode >= 0 else 128 - child.returncode


def _read(source: IO[bytes], number: int, chunks: _Chunks) -> None:
    while data := os.read(source.fileno(), _READ_BYTES):
        chunks.put((number, data))
    chunks.put((number, b""))


def _relay(chunks: _Chunks, redactors: dict[int, StreamRedactor]) -> None:
    sinks = (sys.stdout.buffer, sys.stderr.buffer)
    paused = True
    while redactors:
        try:
            number, data = chunks.get(timeout=None if paused else QUIET_SECONDS)
            ready = {
                number: redactors[number].feed(data) if data else redactors.pop(number).close()
            }
            paused = False
        except Empty:
            ready, paused = {number: each.pause() for number, each in redactors.items()}, True
        for number, data in ready.items():
            sinks[number].write(data)
            sinks[number].flush()
