"""How a project's settings name our program."""

import os
import shutil
import sys

from fieldvault.assistants.editor import launcher_path

LAUNCHER = "claude-code-vault"


def program() -> str:
    """The bare name where that is sure to start us, since a team shares these settings.

    Otherwise the absolute path: the PATH may lead to the npm package of the same name, or find us
    only while a virtual environment is active.
    """
    ours = launcher_path(LAUNCHER)
    found = shutil.which(LAUNCHER)
    if found is None or not os.path.samefile(found, ours):
        return ours
    needs_activating = sys.prefix != sys.base_prefix and found.startswith(sys.prefix + os.sep)
    return ours if needs_activating else LAUNCHER


def is_installed(command: str) -> bool:
    return shutil.which(command) is not None
