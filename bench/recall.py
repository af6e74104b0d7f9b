"""The share of recall questions whose answer shows in the top 1, 3 and 10 hits of `vault_find`.

The constants were tuned on the odd-numbered questions, so the others are reported apart. The store
stays under .bench/, so only the first run embeds.
"""

import os

from bench.harness import CACHE, data, environment, print_table, scratch
from fieldvault.pipeline.build import build
from fieldvault.schemas.settings import load_settings
from fieldvault.serve.search.evaluate.recall import evaluate_recall, read_recall
from fieldvault.serve.snapshot.reader import Vault


def main() -> None:
    questions = read_recall(data("recall/questions.jsonl"))
    sets = {"all": questions, "tuned on": questions[::2], "held out": questions[1::2]}
    rows = []
    with scratch() as home:
        clean = environment(home, VAULT_EMBED=1)
        os.environ.clear()
        os.environ.update(clean)
        settings = load_settings(store=str(CACHE / "recall"))
        build(settings, folders=[data("writeups")])
        vault = Vault(settings)
        for name, asked in sets.items():
            for mode, kinds in evaluate_recall(vault, asked, ("hybrid", "keyword")).items():
                for kind, scores in kinds.items():
                    shares = (f"{share:.2f}" for share in scores["top"].values())
                    rows.append([kind, mode, name, str(scores["questions"]), *shares])
    print_table(["Answer", "Mode", "Set", "Questions", "Top 1", "Top 3", "Top 10"], sorted(rows))


if __name__ == "__main__":
    main()
