"""`vault eval`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from fieldvault.cli.base import Session, command
from fieldvault.cli.console import report
from fieldvault.core.errors import BadInput, ModelUnavailable
from fieldvault.core.ids import digest
from fieldvault.core.terminal import notify
from fieldvault.schemas.tools.find import MODES
from fieldvault.serve.search.evaluate import Question, evaluate, read_gold
from fieldvault.serve.search.evaluate.recall import evaluate_recall, read_recall
from fieldvault.serve.search.evaluate.scoring import names_of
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
    help="How many documents or hits count.",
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

    GOLD is a .jsonl file of questions with the text that must show, a JSON file of questions with
    their notes, or a folder in BEIR's layout.
    """
    from tqdm import tqdm

    is_recall = gold.suffix.lower() == ".jsonl"
    questions: Any = read_recall(gold) if is_recall else read_gold(gold)
    vault = session.vault
    if corpus:
        from fieldvault.pipeline.sources.beir import index_corpus

        folder = session.settings.store.root / "evaluations" / digest(gold.resolve())[:16]
        vault = index_corpus(session.settings, gold, corpus, folder)
    if not is_recall:
        _check_answerable(vault, questions)
    modes = [*dict.fromkeys(modes or _available_modes(vault))]
    score, lines = (evaluate_recall, _recall_lines) if is_recall else (evaluate, _document_lines)
    with tqdm(total=len(questions) * len(modes), unit="query", leave=False, disable=None) as bar:
        scored = score(vault, questions, modes, depth, rerank=rerank, progress=bar.update)
    revision = vault.snapshot().revision
    report(session, {"revision": revision, "depth": depth, "modes": scored}, lines(scored, depth))


def _document_lines(scored: Mapping[str, Any], depth: int) -> Iterator[str]:
    headings = "".join(f"{name}@{depth}".rjust(12) for name in ("nDCG", "recall", "MRR"))
    yield f"{'mode':10}{headings}{'questions':>12}"
    for mode, scores in scored.items():
        cells = "".join(f"{scores[name]:12.3f}" for name in ("ndcg", "recall", "mrr"))
        yield f"{mode:10}{cells}{scores['questions']:12,}"


def _recall_lines(scored: Mapping[str, Any], depth: int) -> Iterator[str]:
    rows = [(mode, kind, scored[mode][kind]) for mode in scored for kind in scored[mode]]
    headings = "".join(f"top {top}".rjust(9) for top in rows[0][2]["top"])
    yield f"{'mode':10}{'answer':14}{headings}{'questions':>12}"
    for mode, kind, scores in rows:
        cells = "".join(f"{share:9.2f}" for share in scores["top"].values())
        yield f"{mode:10}{kind:14}{cells}{scores['questions']:12,}"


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
