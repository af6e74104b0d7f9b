"""Write interface.json from a release: `python -m tests.release.record RELEASE/.venv/bin`.

Run it only to freeze a new release, never to make a failing test pass. First add that release's
commands, tools, routes and settings to the lists in observe_*.py.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from tests.release import frozen, observe_cli, observe_http, observe_mcp
from tests.release.product import Product


def record(fresh):
    plain = observe_cli.command_results(fresh(), unasked=observe_cli.JSON_COMMANDS)
    unasked = [line for line, keys in plain.items() if isinstance(keys, dict)]
    sections = {
        "options": observe_cli.options(fresh()),
        "exit codes": observe_cli.exit_codes(fresh()),
        "json unasked": dict.fromkeys(unasked, True),
        "command results": observe_cli.command_results(fresh(), unasked=()),
        "settings": observe_cli.settings(fresh()),
        "toolsets": observe_mcp.toolsets(fresh()),
        "tools": {},
        "routes": observe_http.routes(fresh()),
    }
    for launcher in observe_mcp.LAUNCHERS:
        sections["tools"] |= observe_mcp.tools(fresh(), launcher)
    return sections


def gaps(sections):
    """A failure that was frozen would be asserted from then on, and a tool left out never."""
    for name, entry in (sections["command results"] | sections["tools"]).items():
        if str(entry).startswith(("no JSON", "failed")):
            yield f"{name}: {entry}"
        if name.endswith(" takes") and name.split()[1] not in observe_mcp.CALLS:
            yield f"{name}: never called"


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        programs = Path(sys.argv[1]).absolute()
        recorded = record(lambda: Product(Path(mkdtemp(dir=scratch)), programs))
    frozen.save(recorded)
    sys.exit("\n".join(gaps(recorded)) or None)
