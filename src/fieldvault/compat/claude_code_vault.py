"""`claude-code-vault`. A hook runs before every tool call, so nothing here imports click."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"]:
        from fieldvault.author.hooks import main as run_hook

        sys.exit(run_hook(sys.argv[2:]))

    from fieldvault.cli.notes.group import launcher_command
    from fieldvault.cli.runner import run
    from fieldvault.compat.conventions import CONVENTIONS

    sys.exit(run(launcher_command, CONVENTIONS))
