"""Every trick that shortens a start, and all tuning of Python's cycle collector."""

import gc
import os
import sys
from collections.abc import Callable
from contextlib import ContextDecorator

# Luigi and Arrow load these if they can, and a build uses none: a quarter of a small one's time.
_EXTRAS = (
    *("jsonschema", "numpy", "tornado"),
    *(f"pyarrow._{name}" for name in ("azurefs", "gcsfs", "hdfs", "s3fs")),
)
_unwanted: list[str] = []

freeze = gc.freeze  # what exists now is walked by no later collection, nor by the one at exit


class CollectorPaused(ContextDecorator):
    """Surrounds work that makes many objects and no cycles, which each collection would visit."""

    def __enter__(self) -> None:
        self._was_enabled = gc.isenabled()
        gc.disable()

    def __exit__(self, *_: object) -> None:
        if self._was_enabled:
            gc.enable()


class Importing(CollectorPaused):
    """Surrounds imports. Modules make no garbage, so they are frozen afterwards."""

    def __exit__(self, *_: object) -> None:
        freeze()
        super().__exit__()


class WithoutExtras(CollectorPaused):
    """Surrounds the import of Luigi and Arrow, and in `vault index` hides their extras."""

    def __enter__(self) -> None:
        super().__enter__()
        self._hidden = [name for name in _unwanted if name not in sys.modules]
        sys.modules.update(dict.fromkeys(self._hidden))  # type: ignore[arg-type]

    def __exit__(self, *_: object) -> None:
        for name in self._hidden:
            del sys.modules[name]
        super().__exit__()


def for_index_command() -> None:
    """Tune a process that builds and then ends. No other may: Arrow never finds numpy again."""
    gc.set_threshold(200_000)  # a build makes millions of objects, and few cycles
    _unwanted[:] = _EXTRAS


def without_blas_threads() -> None:
    """Keep numpy, if it has yet to load, from starting threads for work that we never give it.

    They spin for a while, on the cores that are loading the model.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def on_one_stack(function: Callable[[], None]) -> None:
    """Call a function with room for all its frames in one block of Python's stack.

    A block is 16 kB unless a frame needs more, and is freed when its first frame returns. So a loop
    that happens to call across that edge makes two system calls each time round.
    """

    def large_frame() -> None:
        function()

    large_frame.__code__ = large_frame.__code__.replace(co_stacksize=1 << 14)
    large_frame()
