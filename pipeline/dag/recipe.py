"""A digest of everything, besides the documents, that decides what a snapshot holds."""

from hashlib import sha256
from pathlib import Path

import fieldvault
from fieldvault.core.errors import BadInput
from fieldvault.guard.detect import rules_digest
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import FORMAT

_PACKAGE = Path(fieldvault.__file__).parent
# The code itself is hashed, since a version number is something that one forgets to raise.
_DECIDING_MODULES = (
    "pipeline/load/documents.py",
    "pipeline/load/history.py",
    "schemas/formats.py",
    "core/ids.py",
    "core/text.py",
    "schemas/links.py",
    "schemas/catalogue/__init__.py",
    "serve/search/explain.py",
    "serve/search/sentences.py",
)
_DECIDING_FOLDERS = {
    "core/shell": "*.py",
    "pipeline/parse": "**/*.py",
    "pipeline/parse/tables": "*.toml",
    "schemas/catalogue": "*.tsv",
    "schemas/catalogue/programs": "*.tsv",
    "schemas/kinds": "*.py",
    "schemas/sql": "*.sql",
}


def table_files(settings: Settings) -> list[Path]:
    return [settings.path(written) for written in settings.values["index.tables"]]


def recipe_digest(settings: Settings) -> str:
    files = [_PACKAGE / name for name in _DECIDING_MODULES]
    for folder, pattern in _DECIDING_FOLDERS.items():
        files += sorted((_PACKAGE / folder).glob(pattern))
    recipe = sha256(f"{FORMAT} {rules_digest(settings)}".encode())
    for file in files:
        recipe.update(file.read_bytes().replace(b"\r\n", b"\n"))
    for file in table_files(settings):
        try:
            recipe.update(file.read_bytes())
        except OSError as error:
            raise BadInput(f"index.tables names {file}: {error.strerror}.") from None
    return recipe.hexdigest()
