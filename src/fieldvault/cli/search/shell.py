"""`vault shell-init` and `vault pick`."""

import sys

import click

from fieldvault.cli.base import Session, command, words_argument
from fieldvault.core.terminal import printable
from fieldvault.serve.failures import USER_ERRORS, explain

_SHELLS = click.Choice(("zsh", "bash", "fish"))


@command("shell-init", json=False)
@click.argument("shell", type=_SHELLS)
@click.option(
    "--key", default="ctrl-g", show_default=True, help="ctrl-LETTER, alt-LETTER, or none."
)
@click.option("--no-history", is_flag=True, help="Do not make the shell save each command at once.")
@click.option("--complete", "line", hidden=True)
def shell_init_command(
    session: Session, shell: str, key: str, no_history: bool, line: str | None
) -> None:
    """Print the script that gives a shell the picker's key and completion.

    \b
    ~/.zshrc:                    eval "$(vault shell-init zsh)"
    ~/.bashrc:                   eval "$(vault shell-init bash)"
    ~/.config/fish/config.fish:  vault shell-init fish | source
    """
    root = click.get_current_context().find_root()
    if line is None:
        from fieldvault.serve.picker.script import init_script

        script = init_script(shell, key, session.location, root.info_name, not no_history)
        click.echo(script, nl=False)
    else:
        from click.shell_completion import ShellComplete, split_arg_string

        # Click decides what may follow, and the script shows it. With no offer, it shows files.
        *words, last = split_arg_string(f"{line}\0")  # so that an empty last word is a word
        completer = ShellComplete(root.command, {"obj": session}, "vault", "")
        for item in completer.get_completions(words[1:], last.removesuffix("\0")):
            if item.type == "plain" and item.value.isprintable():
                click.echo(f"{item.value}\t{' '.join((item.help or '').split())}")


@command("pick", free_text=True, json=False)
@words_argument("query", required=False)
@click.option("--shell", type=_SHELLS, hidden=True)
@click.option("--preview", "previewed", hidden=True)
def pick_command(session: Session, query: str, shell: str | None, previewed: str | None) -> None:
    """Choose a command in fzf, fill in its blanks, and print it."""
    if previewed is not None:
        from fieldvault.serve.history.fresh import with_fresh_history
        from fieldvault.serve.picker import listing

        if previewed:
            is_history = previewed.startswith("history:")
            snapshot = with_fresh_history(session.vault) if is_history else session.vault.snapshot()
            click.echo(listing.preview(snapshot, previewed), color=True)
        elif query.strip():
            click.echo(listing.preview_of_question(session.vault, query), color=True)
        return
    from fieldvault.serve.picker.picker import pick
    from fieldvault.serve.picker.quoting import with_fish_escapes

    try:
        chosen = pick(session.vault, query)
    except USER_ERRORS as error:
        if not shell:
            raise
        # The key's script shows it, where the line editor will not draw over it.
        click.echo(printable(explain(error)))
        sys.exit(1)
    if shell == "fish":
        chosen = with_fish_escapes(chosen)
    print(printable(chosen) if sys.stdout.isatty() else chosen)
