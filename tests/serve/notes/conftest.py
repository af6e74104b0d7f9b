import shutil

import pytest

from fieldvault.pipeline.build import build
from fieldvault.schemas.settings import load_settings
from fieldvault.serve.notes.operations import OPERATIONS
from fieldvault.serve.snapshot.reader import Vault
from tests.support import REPOSITORY


class Notes:
    """A notes folder with its own store, whose tools are its methods."""

    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        with pytest.MonkeyPatch.context() as patch:  # a module's fixture starts before `home`
            for name in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
                patch.setenv(name, str(root.parent / "home"))
            for name in ("VAULT_CONFIG", "VAULT_CACHE_DIR"):
                patch.delenv(name, raising=False)
            self.settings = load_settings(vault=str(root)).overriding({"embedding.enabled": False})
        self.vault = Vault(self.settings)

    def write(self, files):
        for path, content in files.items():
            file = self.root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def build(self):
        build(self.settings)
        return self

    def __getattr__(self, name):
        operation = {op.tool.name: op for op in OPERATIONS}[f"vault_{name}"]
        return lambda **arguments: operation(self.vault, arguments)


@pytest.fixture(scope="session")
def folder_of(tmp_path_factory):
    """Makes a folder, not yet indexed, from a dict of files or as a copy of another."""

    def make(files, name="vault"):
        root = tmp_path_factory.mktemp("project") / name
        if isinstance(files, dict):
            return Notes(root).write(files)
        ignore = shutil.ignore_patterns(".vault-cache")
        shutil.copytree(files, root, ignore=ignore, copy_function=shutil.copyfile)
        for folder in [root, *filter(lambda path: path.is_dir(), root.rglob("*"))]:
            folder.chmod(0o755)
        return Notes(root)

    return make


@pytest.fixture(scope="session")
def example(folder_of):
    return folder_of(REPOSITORY / "examples" / "project").build()
