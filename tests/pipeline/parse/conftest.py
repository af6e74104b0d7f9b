import pytest

from fieldvault.pipeline.parse.markdown import parse_document
from fieldvault.pipeline.parse.tables import load_tables
from fieldvault.schemas.records import Reading


@pytest.fixture(scope="session")
def tables():
    return load_tables()


@pytest.fixture(scope="session")
def parse(tables):
    def parse(text, path="note.md", **reading):
        return parse_document(path, text, "", Reading(**reading), tables)

    return parse


@pytest.fixture(scope="session")
def commands(parse):
    """The commands of one fenced block."""

    def commands(block, label=""):
        return [command.text for command in parse(f"```{label}\n{block}\n```\n").commands]

    return commands
