"""nDCG@10 on the public sets, through `vault_find` with default settings.

Each document is a Markdown file. The stores stay under .bench/, so only the first run embeds.
Reranking is slow, so it is compared with plain hybrid search on a seeded sample of the queries.
"""

import argparse
import os
import random
import time
from pathlib import Path
from unittest.mock import patch

from bench.harness import CACHE, data, environment, print_table, scratch
from fieldvault.pipeline.sources.beir import index_corpus
from fieldvault.schemas.catalogue import Catalogue
from fieldvault.schemas.settings import load_settings
from fieldvault.schemas.tools.find import MODES
from fieldvault.serve.search.evaluate import Question, evaluate, read_gold
from fieldvault.serve.snapshot.reader import Vault

SETS = {"scifact": "prose", "nl2sh-alfa": "commands", "nl2bash": "commands"}


def scored(vault: Vault, questions: list[Question], mode: str, rerank: bool = False) -> list[str]:
    evaluate(vault, questions[-1:], [mode], rerank=rerank)  # loads the models
    started = time.process_time()
    scores = evaluate(vault, questions, [mode], rerank=rerank)[mode]
    milliseconds = 1000 * (time.process_time() - started) / len(questions)
    return [
        f"{mode}, reranked" if rerank else mode,
        str(len(questions)),
        *(f"{scores[name]:.3f}" for name in ("ndcg", "recall", "mrr")),
        f"{milliseconds:.0f}",
    ]


def without_catalogue(gold: Path, folder: Path) -> list[str]:
    """Score a set of commands with nothing known of any program. Forked workers share the patch."""
    with patch.object(Catalogue, "_read"), patch.object(Catalogue, "operands", {}):
        vault = index_corpus(load_settings(), gold, "commands", folder)
        return ["hybrid, no catalogue", *scored(vault, read_gold(gold), "hybrid")[1:]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", action="append", choices=SETS, help="repeatable; all by default")
    parser.add_argument("--rerank", type=int, default=60, metavar="N", help="queries in the sample")
    options = parser.parse_args()
    rows, reranking = [], []
    with scratch() as home:
        clean = environment(home, VAULT_EMBED=1)
        os.environ.clear()
        os.environ.update(clean)
        for name in options.set or SETS:
            gold = data(f"gold/{name}")
            vault = index_corpus(load_settings(), gold, SETS[name], CACHE / "retrieval" / name)
            questions = read_gold(gold)
            rows += [[name, *scored(vault, questions, mode)] for mode in MODES]
            if SETS[name] == "commands":
                rows.append([name, *without_catalogue(gold, CACHE / "retrieval" / f"{name}-bare")])
            if sample := random.Random(0).sample(questions, min(options.rerank, len(questions))):
                reranking += [[name, *scored(vault, sample, "hybrid", on)] for on in (False, True)]
    headings = ["Set", "Mode", "Queries", "nDCG@10", "Recall@10", "MRR@10", "CPU ms a query"]
    print_table(headings, rows)
    if reranking:
        print_table(headings, reranking)


if __name__ == "__main__":
    main()
