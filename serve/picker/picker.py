"""From a few typed words to a command that is ready to run."""

from collections.abc import Iterable

from fieldvault.serve.history.fresh import with_fresh_history
from fieldvault.serve.picker import listing
from fieldvault.serve.picker.fzf import run_fzf, vault_command
from fieldvault.serve.picker.last_values import last_values, remember
from fieldvault.serve.picker.placeholders import Blank, blanks_of, filled
from fieldvault.serve.picker.quoting import UNIX_SHELLS
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.snapshot.references import parse_reference

_CHOOSING = (
    "--ansi",
    "--exact",
    "--no-hscroll",
    "--delimiter=\t",
    "--with-nth=2",
    "--tiebreak=begin,index",
    "--preview-window=down,50%,wrap,border-top",
    "--print-query",
    "--expect=tab",
)
_KEYS = "Enter: use   Tab: search by {}   Ctrl-O: open the note   Esc: cancel"


def pick(vault: Vault, query: str) -> str:
    """Return the command that the user chooses and fills in, or raise click.Abort."""
    snapshot = with_fresh_history(vault)
    named = parse_reference(_choose(vault, snapshot, listing.one_line(" ".join(query.split()))))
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
    return filled(text, blanks, answers, quote=shell in UNIX_SHELLS)


def _choose(vault: Vault, snapshot: Snapshot, query: str) -> str:
    """Return the reference of the chosen command.

    fzf matches letters. Tab lists by meaning, as does a query whose letters match nothing.
    """

    def choose(lines: Iterable[str], *options: str) -> tuple[str, str | None]:
        commands = (
            f"--preview={vault_command('pick --preview={1} -- {q}')}",
            f"--bind=ctrl-o:execute:{vault_command('open {1}', interactive=True)}",
        )
        store = {"VAULT_STORE": str(vault.store.root)}
        typed, *rest = run_fzf([*_CHOOSING, *commands, *options], lines, store)
        key, line = (*rest, "", "")[:2]
        return typed, line.partition("\t")[0] if line and not key else None

    at_first = ["--exit-0"] if query else []
    while True:
        header = f"--header={_KEYS.format('meaning')}"
        query, chosen = choose(
            listing.batches(snapshot), "--prompt=vault> ", f"--query={query}", header, *at_first
        )
        question = query
        while question.strip() and not chosen:  # words that narrow to nothing are a new question
            header = f"--header={_KEYS.format('letters')}\nBy meaning: {question}"
            question, chosen = choose(listing.by_meaning(vault, question), "--prompt=> ", header)
        if chosen:
            return chosen
        at_first = []


def _offers(blank: Blank, last: list[str], is_history: bool) -> list[str]:
    """Return the values to offer. History was listed with its own, so Enter leaves it as run."""
    own = [blank.original] if blank.original else []
    return list(dict.fromkeys(own + last if is_history else last + own))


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
            "--no-info",
            "--bind=tab:replace-query",
            f"--prompt={blank.label}: ",
            f"--header={listing.one_line(command)}\n{advice}",
        ],
        (f"{listing.one_line(offer)}\n" for offer in offers),
    )
    # Enter may be pressed before fzf has read the offers.
    return typed or next(iter(marked + offers), "")
