"""Text on its way to a terminal, over streams that may be closed, broken or too narrow for it."""

import io
import os
import re
import sys

# Colours, cursor movements and a window's title, as a pasted session or a log has them.
ESCAPE_SEQUENCE = r"\x1b(?:\[[\d;?]*+[A-Za-z]|\(B|\][^\a\x1b\n]*+\a)"


def printable(text: str) -> str:
    """Return the text with its control characters spelt out, so that a terminal obeys none."""
    return re.sub(
        "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]",
        lambda control: ascii(control[0])[1:-1],
        text,
    )


def notify(text: str) -> None:
    """Print a message on stderr, where everything goes that is not a result."""
    print(printable(text), file=sys.stderr, flush=True)


def make_output_tolerant() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # closed by whoever started us
            setattr(sys, name, io.StringIO())
        elif hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")


def discard_stdout() -> None:
    """Send stdout nowhere after a broken pipe, which Python would report again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
