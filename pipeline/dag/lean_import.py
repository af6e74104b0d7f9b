"""Luigi and Arrow without their optional extras, which a small build would wait for."""

import sys
import threading
from collections.abc import Callable
from importlib import import_module
from typing import TypeVar

from fieldvault.core.startup import Importing

T = TypeVar("T")
# Each library loads these if it can, and supports their absence.
_UNUSED = (
    "jsonschema",
    "numpy",
    "tornado",
    *(f"pyarrow._{name}" for name in ("azurefs", "gcsfs", "hdfs", "s3fs")),
)


def while_importing(work: Callable[[], T]) -> T:
    """The result of `work`, which runs beside the imports and must need none of the extras."""
    if "pyarrow" in sys.modules or threading.active_count() > 1:
        return work()  # nothing is hidden where another thread might want it meanwhile
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as beside:
        result = beside.submit(work)
        _import_leanly()
    return result.result()


def _import_leanly() -> None:
    hidden = [name for name in _UNUSED if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        with Importing():
            import_module("pyarrow.parquet")
            import_module("fieldvault.pipeline.dag.scheduler")
    finally:
        for name in hidden:
            del sys.modules[name]
