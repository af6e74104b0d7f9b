"""`vault eval`."""

from collections.abc import Sequence
from pathlib import Path

import click

from fieldvault.cli.base import Session, command
from fieldvault.cli.console import report
from fieldvault.core.errors import BadInput
from fieldvault.core.ids import digest
from fieldvault.core.terminal import notify
from fieldvault.schemas.tools.find import MODES
from fieldvault.serve.search.evaluate import Question, evaluate, read_gold
from fieldvault.serve.search.evaluate.scoring import names_of
from fieldvault.serve.search.semantic.models import ModelUnavailable
from fieldvault.serve.search.semantic.query import model_for
from fieldvault.serve.snapshot.reader import Vault


@command("eval")
@click.argument("gold", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--mode",
    "-m",
    "modes",
    type=click.Choice(MODES),
    multiple=True,
    help="A mode to evaluate; repeatable. By default, all that the vault can answer in.",
)
@click.option(
    "--depth",
    "-k",
    type=click.IntRange(1, 100),
    default=10,
    show_default=True,
    help="How many documents count.",
)
@click.option("--rerank", is_flag=True, help="Evaluate with the cross-encoder.")
@click.option(
    "--corpus",
    type=click.Choice(["prose", "commands"]),
    help="Index the BEIR set's own corpus, apart from your notes, and evaluate on that.",
)
def eval_command(
    session: Session, gold: Path, modes: Sequence[str], depth: int, rerank: bool, corpus: str | None
) -> None:
    """Score `find` on questions with known answers.

    GOLD is a JSON file of questions, or a folder in BEIR's layout.
    """
    from tqdm import tqdm

    questions = read_gold(gold)
    vault = session.vault
    if corpus:
        from fieldvault.pipeline.sources.beir import index_corpus

        folder = session.settings.store.root / "evaluations" / digest(gold.resolve())[:16]
        vault = index_corpus(session.settings, gold, corpus, folder)
    _check_answerable(vault, questions)
    modes = [*dict.fromkeys(modes or _available_modes(vault))]
    with tqdm(total=len(questions) * len(modes), unit="query", leave=False, disable=None) as bar:
        scored = evaluate(vault, questions, modes, depth, rerank=rerank, progress=bar.update)
    headings = "".join(f"{name}@{depth}".rjust(12) for name in ("nDCG", "recall", "MRR"))
    lines = [f"{'mode':10}{headings}{'questions':>12}"]
    for mode, scores in scored.items():
        cells = "".join(f"{scores[name]:12.3f}" for name in ("ndcg", "recall", "mrr"))
        lines.append(f"{mode:10}{cells}{scores['questions']:12,}")
    report(session, {"revision": vault.snapshot().revision, "depth": depth, "modes": scored}, lines)


def _check_answerable(vault: Vault, questions: Sequence[Question]) -> None:
    paths = vault.snapshot().db.execute("SELECT path FROM documents")
    wanted = {name for question in questions for name in question.relevant}
    absent = sorted(wanted.difference(name for (path,) in paths for name in names_of(path)))
    if len(absent) == len(wanted):
        raise BadInput(
            f"None of the gold set's documents is indexed, such as `{absent[0]}`.",
            "Index them first. For a BEIR set, --corpus does so.",
        )
    if absent:
        notify(
            f"Not indexed, and so never found: {len(absent)} of {len(wanted)} relevant documents,"
            f" such as `{absent[0]}`."
        )


def _available_modes(vault: Vault) -> Sequence[str]:
    try:
        model_for(vault.settings, vault.snapshot())
    except ModelUnavailable as error:
        notify(f"Only keyword mode is evaluated. {error}")
        return ["keyword"]
    return MODES
