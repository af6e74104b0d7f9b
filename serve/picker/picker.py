"""From a few typed words to a command that is ready to run."""

import sys

import click

from fieldvault.serve.picker import listing
from fieldvault.serve.picker.fzf import run_fzf
from fieldvault.serve.picker.last_values import last_values, remember
from fieldvault.serve.picker.placeholders import Blank, blanks_of, filled
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.snapshot.references import parse_reference

# Paths travel in variables, since fzf would expand any braces in them. -P keeps the working
# folder, which may hold anything, off the import path.
_VAULT = '"$FIELDVAULT_PYTHON" -P -m fieldvault'
_CHOOSING = (
    "--ansi",
    "--exact",
    "--no-hscroll",
    "--delimiter=\t",
    "--with-nth=2",
    "--tiebreak=begin,index",
    "--prompt=vault> ",
    "--header=Enter: put on the prompt   Ctrl-O: open the note   Esc: cancel",
    f"--preview={_VAULT} pick --preview {{1}}",
    "--preview-window=down,50%,wrap,border-top",
    f"--bind=ctrl-o:execute:{_VAULT} open {{1}} </dev/tty >/dev/tty",
)
_UNIX_SHELLS = ("bash", "sh", "zsh", "fish", "atuin")
_THIS_MACHINE = ("127.0.0.1", "0.0.0.0")


def pick(vault: Vault, query: str) -> str:
    """Return the command that the user chooses and fills in, or raise click.Abort."""
    snapshot = vault.snapshot()
    chosen = run_fzf(
        [*_CHOOSING, f"--query={listing.one_line(' '.join(query.split()))}"],
        listing.batches(snapshot),
        {"FIELDVAULT_PYTHON": sys.executable, "VAULT_STORE": str(vault.store.root)},
    )
    if not chosen:
        raise click.Abort
    named = parse_reference(chosen[0].partition("\t")[0])
    is_history = named.kind == "history"
    table = "history" if is_history else "commands"
    text, template, shell = snapshot.db.execute(
        f"SELECT text, coalesce(template, text), shell FROM {table} WHERE id = ? LIMIT 1",
        (named.id,),
    ).get
    blanks = blanks_of(text, template)
    known = last_values(vault.store)
    answers: dict[str, str] = {}
    for blank in blanks:
        offers = _offers(blank, known.get(blank.label, []), is_history)
        so_far = filled(text, blanks, answers | {blank.label: f"‹{blank.label}›"}, quote=False)
        answers[blank.label] = _ask(blank, offers, so_far)
    # An old note's own address is not a value that the user has used.
    given = {b.label: answers[b.label] for b in blanks if answers[b.label] != b.original}
    remember(vault.settings, given, filled(text, blanks, answers, quote=False))
    return filled(text, blanks, answers, quote=shell in _UNIX_SHELLS)


def _offers(blank: Blank, last: list[str], is_history: bool) -> list[str]:
    """A line of history was listed with its own values, so Enter leaves it as it was run."""
    own = [blank.original] if blank.original else []
    is_own_first = is_history or blank.original in _THIS_MACHINE
    return list(dict.fromkeys(own + last if is_own_first else last + own))


def _ask(blank: Blank, offers: list[str], command: str) -> str:
    advice = "Type a value, or press Enter to leave it."
    if offers:
        advice = "Type a value, or press Enter for the one marked. Tab edits that one."
    elif blank.is_mask:
        advice = f"A secret was masked here. {advice} It is not remembered."
    typed, *marked = run_fzf(
        [
            "--disabled",  # or 10.0.0.1 could not be given while 10.0.0.12 is on offer
            "--print-query",
            "--query=",
            "--with-nth=..",
            "--no-info",
            "--bind=tab:replace-query",
            f"--prompt={blank.label}: ",
            f"--header={listing.one_line(command)}\n{advice}",
        ],
        (f"{listing.one_line(offer)}\n" for offer in offers),
    )
    # Enter may be pressed before fzf has read the offers.
    return typed or next(iter(marked + offers), "")
