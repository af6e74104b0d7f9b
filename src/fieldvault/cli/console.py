"""A program's output and its errors, with no need of click."""

import gc
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fieldvault.core.terminal import discard_stdout, make_output_tolerant, notify
from fieldvault.serve.failures import USER_ERRORS, explain


@contextmanager
def as_program(wants_json: Callable[[], bool] = lambda: False) -> Iterator[None]:
    """Surrounds a whole run, and renders whatever a user can cause without a traceback."""
    make_output_tolerant()
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        discard_stdout()
        sys.exit(1)  # quietly, but not as a success: the verdict may be what was cut off
    except Exception as error:
        message = explain(error) if isinstance(error, USER_ERRORS) else _unexpected(error)
        notify(json.dumps({"error": message}) if wants_json() else f"Error: {message}")
        sys.exit(1)
    finally:
        gc.freeze()  # or Python collects every module as it exits, which outlasts a search


def _unexpected(error: Exception) -> str:
    """Damaged data can fail in any way. The message is left out, for it may quote a secret."""
    from traceback import extract_tb

    frame = extract_tb(error.__traceback__)[-1]
    return (
        f"Unexpected {type(error).__name__} at {os.path.basename(frame.filename)}:{frame.lineno}. "
        "If `vault snapshot verify` finds no damage, this is a bug."
    )


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2), flush=True)
