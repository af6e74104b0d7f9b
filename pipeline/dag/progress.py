"""Progress, shown only where stderr is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(
    label: str, total: int, unit: str, *, waiting: bool = False
) -> Iterator[Callable[[int], object]]:
    """Yields the function that advances it. A `waiting` one leaves its line to others till then."""
    if not (total and sys.stderr.isatty()):
        yield lambda _: None
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # its watchdog thread would rule out forking workers
    delay = 0.001 if waiting else 0
    with tqdm(desc=label, total=total, unit=unit, leave=False, position=0, delay=delay) as bar:
        yield bar.update
