"""The script that a shell runs as it starts. Making it reads neither settings nor the store."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from fieldvault.assistants.programs import launcher_path
from fieldvault.core.errors import BadInput
from fieldvault.schemas.settings import absolute
from fieldvault.serve.picker.quoting import quoted

LOADED_VARIABLE = "FIELDVAULT_KEY"  # set by each script, for `vault doctor`
_SEQUENCES = {
    "zsh": {"ctrl": "^{}", "alt": "^[{}"},
    "bash": {"ctrl": r"\C-{}", "alt": r"\e{}"},
    "fish": {"ctrl": r"\c{}", "alt": r"\e{}"},
}
_TERMINALS_OWN = "cdhijmqsz"  # with Ctrl: signals, flow control, Backspace, Tab and Enter


def init_script(
    shell: str,
    key: str,
    location: Mapping[str, str | None],
    called_as: str | None,
    saves_history: bool = True,
) -> str:
    words = [launcher_path("fieldvault"), *location_flags(location)]
    # `vault` may be HashiCorp's, whose completion is not ours to replace.
    has_both_names = called_as == "vault" or is_ours("vault")
    values = {
        "PROGRAM": " ".join("'" + quoted(word, "'") + "'" for word in words),
        "NAMES": "fieldvault vault" if has_both_names else "fieldvault",
        "SEQUENCE": _sequence(shell, key.lower()),
        "SAVES": str(saves_history).lower(),
        "LOADED": LOADED_VARIABLE,
        "KEY": shlex.quote(key.lower()),
    }
    script = Path(__file__).with_name(f"init.{shell}").read_text(encoding="utf-8")
    if key.lower() == "none":
        script = re.sub(r".*@SEQUENCE@.*\n", "", script)
    return re.sub("@([A-Z]+)@", lambda name: values[name[1]], script)


def location_flags(location: Mapping[str, str | None]) -> list[str]:
    """This run's --store, --db and --vault, in a form that holds in any folder."""
    return [f"--{name}={absolute(path)}" for name, path in location.items() if path]


def is_ours(command: str) -> bool:
    """Whether that name or path starts this installation's program of the same name."""
    found = shutil.which(command)
    return found is not None and os.path.samefile(found, launcher_path(Path(command).stem))


def _sequence(shell: str, key: str) -> str:
    if key == "none":
        return ""
    parts = re.fullmatch("(ctrl|alt)[-+]([a-z])", key)
    if not parts:
        raise BadInput(f"`{key}` is not a key.", "Write it as ctrl-g or alt-v, or as none.")
    if parts[1] == "ctrl" and parts[2] in _TERMINALS_OWN:
        raise BadInput(f"The terminal needs {key} for itself.", "Choose another key.")
    return _SEQUENCES[shell][parts[1]].format(parts[2])
