"""A folder of notes and a store, driven as a user would drive them."""

import json
import os
import signal
import subprocess
import sys
import traceback
from itertools import count
from pathlib import Path

import pytest

from fieldvault.core.errors import ModelUnavailable
from fieldvault.pipeline.embed.model import fetch_model
from fieldvault.schemas.settings import load_settings, settings_file
from fieldvault.serve.snapshot.reader import Vault

REPOSITORY = Path(__file__).parent.parent
LINKED_FOLDERS = ("schemas", "guard", "serve", "pipeline", "author")  # from src/fieldvault


def shared(relative):
    """A file of the corpora and contracts beside the checkout. Without them the test skips."""
    path = REPOSITORY.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"../shared/{relative} is absent")
    return path


def need_model(settings):
    """Download the embedding model if it is not here, and skip the test if it cannot be had."""
    try:
        fetch_model(settings.overriding({"embedding.enabled": True}))
    except ModelUnavailable as error:
        pytest.skip(f"No embedding model: {error}")


def was_killed(write, step):
    """Run `write` in a child that is killed at its `step`th sync or deletion, if it has so many."""
    if not (child := os.fork()):
        steps = count()

        def deadly(function):
            return lambda *arguments, **options: (
                os.kill(os.getpid(), signal.SIGKILL)
                if next(steps) == step
                else function(*arguments, **options)
            )

        os.fsync, os.unlink = deadly(os.fsync), deadly(os.unlink)
        try:
            write()
            os._exit(0)
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


class Workspace:
    def __init__(self, folder):
        self.folder = folder
        self.notes = folder / "notes"
        self.store = folder / "store"
        self.notes.mkdir(exist_ok=True)

    def write(self, path, content):
        file = self.notes / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def configure(self, toml):
        settings_file().parent.mkdir(parents=True, exist_ok=True)
        settings_file().write_text(toml, encoding="utf-8")

    @property
    def settings(self):
        return load_settings(store=str(self.store))

    @property
    def vault(self):
        return Vault(self.settings)

    def build(self, **options):
        """Build in this process, which is ten times as fast as `run("index")`."""
        from fieldvault.pipeline.build import build

        return build(self.settings, folders=[self.notes], **options)

    def run(self, *arguments, status=0, env=None, **options):
        done = subprocess.run(
            [sys.executable, "-m", "fieldvault", *map(str, arguments)],
            env={**os.environ, "VAULT_STORE": str(self.store), **(env or {})},
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            **options,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert "this is a bug" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run("--json", *arguments, **options).stdout)
