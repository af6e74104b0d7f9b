"""Calling a function in a process of its own, so that running out of memory ends only that.

A native parser aborts when an allocation fails, and the system kills a process that takes too
much: Python can catch neither. It is a new interpreter, since a server cannot safely fork.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from fieldvault.core.errors import BadInput

T = TypeVar("T")


def isolated(function: Callable[..., T], *arguments: Any) -> T:
    """Return `function(*arguments)`, or raise what it raised, or BadInput if its process died."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__],  # -P: import nothing from the working folder
        input=pickle.dumps((function, arguments)),
        capture_output=True,
        check=False,
    )
    if done.returncode:
        raise BadInput("its parser died, most likely for lack of memory")
    result: T | Exception = pickle.loads(done.stdout)
    if isinstance(result, Exception):
        raise result
    return result


def _main() -> None:
    function, arguments = pickle.load(sys.stdin.buffer)
    try:
        result = function(*arguments)
    except BadInput as error:
        result = error
    except MemoryError:
        raise
    except Exception as error:  # not every kind can be pickled
        result = BadInput(f"cannot be parsed: {error!r}")
    pickle.dump(result, sys.stdout.buffer)


if __name__ == "__main__":
    _main()
