"""`vault shell-init`, `vault pick` and `vault open`."""

import sys

import click

from fieldvault.cli.base import Command, Session, pass_session
from fieldvault.core.terminal import notify, printable
from fieldvault.serve.failures import USER_ERRORS, explain

_SHELLS = click.Choice(("zsh", "bash", "fish"))


@click.command("shell-init", cls=Command)
@click.argument("shell", type=_SHELLS)
@click.option(
    "--key", default="ctrl-g", show_default=True, help="ctrl-LETTER, alt-LETTER, or none."
)
@click.option("--complete", "line", hidden=True)
@pass_session
def shell_init_command(session: Session, shell: str, key: str, line: str | None) -> None:
    """Print the script that gives a shell the picker's key and completion.

    \b
    ~/.zshrc:                    eval "$(vault shell-init zsh)"
    ~/.bashrc:                   eval "$(vault shell-init bash)"
    ~/.config/fish/config.fish:  vault shell-init fish | source
    """
    root = click.get_current_context().find_root()
    if line is None:
        from fieldvault.serve.picker.script import init_script

        click.echo(init_script(shell, key, session.location, root.info_name), nl=False)
    else:
        from fieldvault.cli.search.completer import completions

        for offer in completions(root.command, session, line):
            click.echo(offer)


@click.command("pick", cls=Command, free_text=True)
@click.argument("query", nargs=-1)
@click.option("--shell", type=_SHELLS, hidden=True)
@click.option("--preview", "previewed", hidden=True)
@pass_session
def pick_command(
    session: Session, query: tuple[str, ...], shell: str | None, previewed: str | None
) -> None:
    """Choose a command from notes and history in fzf, fill in its placeholders, and print it."""
    if previewed:
        from fieldvault.serve.picker.preview import preview

        click.echo(preview(session.vault.snapshot(), previewed), color=True)
        return
    from fieldvault.serve.picker.picker import pick
    from fieldvault.serve.picker.quoting import with_fish_escapes

    try:
        command = pick(session.vault, " ".join(query))
    except USER_ERRORS as error:
        if not shell:
            raise
        # The key's script shows it, where the line editor will not draw over it.
        click.echo(printable(explain(error)))
        sys.exit(1)
    if shell == "fish":
        command = with_fish_escapes(command)
    print(printable(command) if sys.stdout.isatty() else command)


@click.command("open", cls=Command)
@click.argument("reference")
@pass_session
def open_command(session: Session, reference: str) -> None:
    """Open the note that a hit came from in VISUAL or EDITOR, at its line."""
    import subprocess

    from fieldvault.serve.picker.editor import editor_words, line_arguments
    from fieldvault.serve.picker.place import place_of

    file, line = place_of(session.vault, reference)
    editor = editor_words()
    arguments = line_arguments(editor[0], file, line)
    if arguments is None:
        notify(f"It is at line {line}.")
    sys.exit(subprocess.call([*editor, *(arguments or [str(file)])]))
