"""Sparing Python's cycle collector the walks that would find nothing."""

import gc


class Importing:
    """Modules make no garbage, and once they are frozen no later collection walks them.

    A class, because `contextlib` would itself be imported before the pause began.
    """

    def __enter__(self) -> None:
        self._was_enabled = gc.isenabled()
        gc.disable()

    def __exit__(self, *_: object) -> None:
        gc.freeze()
        if self._was_enabled:
            gc.enable()
