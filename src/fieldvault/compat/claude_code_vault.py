"""`claude-code-vault`. A hook runs before every tool call, so nothing here imports click."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"]:
        from fieldvault.author.hooks import main as run_hook

        sys.exit(run_hook(sys.argv[2:]))

    from fieldvault.cli.base import run
    from fieldvault.cli.notes.group import launcher_command

    run(launcher_command, usage_exit=1)
