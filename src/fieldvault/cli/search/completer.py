"""What may follow a half-typed `vault` line. Click decides; the scripts only show the offers."""

import click
from click.shell_completion import ShellComplete, split_arg_string

from fieldvault.cli.base import Session

_CURSOR = "\0"  # makes the word under the cursor a word, even when it is empty


def completions(root: click.Command, session: Session, line: str) -> list[str]:
    """Each is a value, a tab and its help. With none, the shell offers files."""
    *words, last = split_arg_string(line + _CURSOR)
    completer = ShellComplete(root, {"obj": session}, "vault", "")
    return [
        f"{item.value}\t{' '.join((item.help or '').split())}"
        for item in completer.get_completions(words[1:], last.removesuffix(_CURSOR))
        if item.type == "plain" and item.value.isprintable()
    ]
