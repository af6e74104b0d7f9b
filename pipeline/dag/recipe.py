"""A digest of everything, besides the sources, that decides what a snapshot holds."""

import os
import time
import unicodedata
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

import apsw

import fieldvault
from fieldvault.core import LOADED_AT
from fieldvault.core.errors import BadInput, VaultError
from fieldvault.guard.detect import rules_digest
from fieldvault.schemas.settings import Settings

_PACKAGE = os.path.dirname(fieldvault.__file__)
# The code itself is hashed, since a version number is something that one forgets to raise.
DECIDING = (
    *("core", "schemas", "guard/detect", "serve/history", "serve/search"),
    *("pipeline/sources", "pipeline/parse", "pipeline/load"),
)
# What that code parses, masks and stores with, as the folders of their metadata spell them.
LIBRARIES = {
    *("ahocorasick_rs", "apsw", "google_re2", "pygments", "pyromark", "python_dateutil"),
    *("pyyaml", "sqlite_zstd_build", "tree_sitter", "tree_sitter_bash", "webencodings"),
    *("beautifulsoup4", "defusedxml", "markdownify", "pyte", "wcwidth"),
}
_loaded: list[str] = []  # the digest of the code that this process runs, once it is known

UserTable = tuple[Path, bytes]


def user_tables(settings: Settings) -> Iterator[UserTable]:
    """Yield each file of `index.tables`, with its content."""
    for file in map(settings.path, settings.values["index.tables"]):
        try:
            yield file, file.read_bytes()
        except OSError as error:
            raise BadInput(f"index.tables names {file}: {error.strerror}.") from None


def recipe_digest(settings: Settings) -> str:
    recipe = sha256(f"{_code_digest()} {rules_digest(settings)}".encode())
    for _, content in user_tables(settings):
        recipe.update(content)
    return recipe.hexdigest()


def _code_digest() -> str:
    """Return a digest of the code that is loaded, or raise if the files now hold other code.

    A server that outlives an upgrade would otherwise label old answers with the new recipe.
    """
    files = [file for name in DECIDING for file in _files(os.path.join(_PACKAGE, name))]
    libraries = _libraries()
    changes = [os.stat(path).st_ctime_ns for path in (*files, *libraries)]
    now = time.time_ns()
    is_touched = any(LOADED_AT < changed <= now for changed in changes)
    if is_touched or not _loaded:
        versions = [unicodedata.unidata_version, *map(os.path.basename, libraries)]
        code = sha256(" ".join(versions).lower().encode())
        for file in files:
            with open(file, "rb") as stream:
                code.update(stream.read().replace(b"\r\n", b"\n"))
        if is_touched and _loaded != [code.hexdigest()]:
            raise VaultError(
                "Fieldvault was upgraded after this program started, so it builds no index.",
                hint="Restart it, or run `vault index`.",
            )
        _loaded[:] = [code.hexdigest()]
    return _loaded[0]


def _files(folder: str) -> Iterator[str]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if not entry.name.startswith((".", "__pycache__")):
            yield from _files(entry.path) if entry.is_dir() else [entry.path]


def _libraries() -> list[str]:
    """Return their metadata folders, whose names give the versions at a twentieth of the cost."""
    site = os.path.dirname(os.path.dirname(apsw.__file__))
    names = sorted(os.listdir(site), key=str.lower)
    found = (name for name in names if name.endswith(".dist-info"))
    return [os.path.join(site, name) for name in found if name.split("-")[0].lower() in LIBRARIES]
