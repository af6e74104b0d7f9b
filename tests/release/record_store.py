"""Have a release write a store: `python -m tests.release.record_store RELEASE/.venv/bin NAME`.

Makes tests/fixtures/NAME, and NAME-extras with the store's export and what its references read as.
A fixture never changes, so NAME must be new.
"""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from tests.release import sample
from tests.release.product import Product
from tests.transcripts import lines

FIXTURES = Path(__file__).parent.parent / "fixtures"
NEUTRAL = Path("/tmp/fixture")  # a store records where its sources and its model are


def write_store(product):
    (NEUTRAL / "models").symlink_to(product.env["HF_HUB_CACHE"])
    product.env |= {"HF_HUB_CACHE": str(NEUTRAL / "models"), "VAULT_EMBED": "1"}
    product.write(sample.LAB | sample.PROJECT | sample.ARCHIVE | sample.HISTORY)
    for file in sample.HISTORY:
        product.output(f"vault history index {file}")
    with closing(sqlite3.connect(NEUTRAL / "history.db")) as atuin:
        atuin.executescript((FIXTURES / "history" / "atuin.sql").read_text(encoding="utf-8"))
    product.output("vault history index history.db")
    product.write(sample.OTHER_FORMATS | {"talks/kiln.jsonl": lines(*sample.CONVERSATION)})
    product.output("vault conversations index talks")
    product.output("vault sources add lab --include txt")
    product.output("vault index lab vault archive")
    shutil.rmtree(NEUTRAL / "archive")
    product.output("vault index")
    product.output("vault snapshot gc --keep 1")


def references(product):
    with product.mcp("vault mcp") as client:
        hits = [
            hit
            for query in ("kiln", "photographs", "rsync", "glazes", "shelves", "pyrometer")
            for hit in client.answer("vault_find", query=query, mode="keyword", limit=50)["results"]
        ]
        return {
            hit["reference"]: client.answer("read_context", reference=hit["reference"])["content"]
            for hit in hits
        }


def main(programs, name):
    NEUTRAL.mkdir()
    try:
        product = Product(NEUTRAL, Path(programs).absolute())
        write_store(product)
        litter = shutil.ignore_patterns(
            "cache", "candidates", "*.lock", "builder.txt", ".gitignore"
        )
        shutil.copytree(product.store, FIXTURES / name, ignore=litter)
        extras = FIXTURES / f"{name}-extras"
        extras.mkdir()
        product.output("vault snapshot export --conversations --output export.fieldvault")
        shutil.copy(NEUTRAL / "export.fieldvault", extras)
        (extras / "references.json").write_text(json.dumps(references(product), indent=2) + "\n")
    finally:
        shutil.rmtree(NEUTRAL)


if __name__ == "__main__":
    main(*sys.argv[1:])
