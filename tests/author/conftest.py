import subprocess

import pytest

from fieldvault.author.operations import OPERATIONS
from fieldvault.schemas.settings import load_settings
from fieldvault.serve.snapshot.reader import Vault
from tests.in_process import runner
from tests.support import Workspace


class Notebook(Workspace):
    """A notes folder with its own store, and the write tools by the ends of their names."""

    @property
    def settings(self):
        return load_settings(vault=str(self.notes))

    def call(self, tool, vault=None, /, **arguments):
        [operation] = [each for each in OPERATIONS if each.tool.name == f"vault_{tool}"]
        return operation(vault or Vault(self.settings), arguments)

    def create(self, note_id, body="Text.", **arguments):
        defaults = {"type": "research", "title": "A note"}
        return self.call("create_note", id=note_id, body=body, **defaults | arguments)

    def overwrite(self, note_id, content, **arguments):
        return self.call("write", id=note_id, content=content, **arguments)

    def append(self, note_id, headings, content):
        return self.call("append_section", id=note_id, headingPath=headings, content=content)

    def replace(self, note_id, headings, content, **arguments):
        return self.call(
            "replace_section", id=note_id, headingPath=headings, content=content, **arguments
        )

    def move(self, note_id, new_id):
        return self.call("move_note", id=note_id, newId=new_id)

    def text(self, path):
        return (self.notes / path).read_bytes().decode()

    def tree(self):
        """Every file and folder here and around, the store aside."""
        return {
            path: path.is_file() and path.read_bytes()
            for path in self.folder.rglob("*")
            if ".vault-cache" not in path.parts
        }


@pytest.fixture
def indexed(tmp_path):
    return Notebook(tmp_path)


@pytest.fixture
def notebook(indexed, monkeypatch):
    """Skips the build after each write, for tests of what reaches the files."""
    monkeypatch.setattr("fieldvault.author.edit.reply.index_changes", lambda _: "Not built.")
    return indexed


class Repository:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.git("init", "--initial-branch=main")
        self.git("config", "user.name", "Test")
        self.git("config", "user.email", "test@example.com")

    def git(self, *arguments):
        return subprocess.check_output(["git", *arguments], cwd=self.folder, text=True)

    def write(self, files):
        for path, text in files.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_bytes(text.encode())

    def commit(self, files):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--message", "Change")


@pytest.fixture
def repository(tmp_path, monkeypatch):
    repository = Repository(tmp_path / "shop")
    monkeypatch.chdir(repository.folder)
    return repository


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs `claude-code-vault` in this process."""
    from fieldvault.compat.claude_code_vault import main

    return runner(main, "claude-code-vault", monkeypatch, capsys)
