"""A store lives through random steps, and is held to a simple model after each.

Everything that is written has a marker of its own, such as `mark17x`, so the model is sets of
markers. A seed decides a life. `make soak` runs many; for one, use `-k 'life[SEED]'` too.
"""

import json
import os
import random
import re
import shlex
from contextlib import closing, suppress
from functools import partial
from itertools import count

import apsw
import pytest
from click.testing import CliRunner
from pyarrow import ArrowException

from fieldvault.author.operations import OPERATIONS
from fieldvault.cli.main import vault_command
from fieldvault.core.errors import NotFound
from fieldvault.guard.detect import detector
from fieldvault.pipeline.dag import recipe
from fieldvault.pipeline.store import archive, promotion, remask
from fieldvault.serve.failures import USER_ERRORS, explain
from fieldvault.serve.snapshot import Snapshot
from tests.pipeline.history.helpers import Shell, decoded, found, zsh
from tests.pipeline.test_repair import DAMAGES, files_of
from tests.support import was_killed
from tests.transcripts import Talks

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="kills a forked child")
LIVES, STEPS = (int(os.environ["SOAK_LIVES"]), 50) if "SOAK_LIVES" in os.environ else (1, 12)
MARKER = re.compile(r"mark\d+x")
PASSWORD = "Hunter" + "2-lab"
(APPEND,) = (each for each in OPERATIONS if each.tool.name == "vault_append_section")
# Each as often as it is drawn.
KINDS = """edit edit edit write write file file type type type talk talk trim trim expire unplug
    index index index index forget forget clear hush rollback rollback collect collect move
    kill kill kill kill damage damage lose lose upgrade""".split()  # noqa: SIM905
# In every life, so that even a short one has each kind of step, and the worst orders.
EPISODES = [
    "type talk file index trim expire unplug lose kill index",
    "type talk index edit write index forget hush",
    "edit index rollback damage collect upgrade",
    "move clear",
]


def vault(*words):
    done = CliRunner().invoke(vault_command, [*map(str, words)], catch_exceptions=False)
    assert done.exit_code == 0, done.output


def advised(message):
    return [*map(shlex.split, re.findall(r"`vault ([^`]*)`", message))]


class Kept:
    """What outlives its source. All that was served stays, and what was only written may."""

    def __init__(self):
        self.written, self.in_source, self.served = set(), set(), set()

    def add(self, marker):
        self.written.add(marker)
        self.in_source.add(marker)

    def drop(self, markers):
        for held in (self.written, self.in_source, self.served):
            held -= markers

    def check(self, markers):
        assert len(markers) == len({*markers}), "something is counted twice"
        assert self.served | self.in_source <= {*markers} <= self.written
        self.served = {*markers}


class Life:
    def __init__(self, workspace, seed, monkeypatch):
        self.workspace, self.chance, self.monkeypatch = workspace, random.Random(seed), monkeypatch
        self.shell, self.talks, self.disk = (
            Shell(workspace),
            Talks(workspace),
            workspace.folder / "d",
        )
        self.numbers = count()
        self.kept = {kind: Kept() for kind in ("files", "runs", "turns")}
        self.talked = {}  # markers by transcript
        self.answers = {}  # by revision
        self.forbidden = {PASSWORD.lower()}  # secrets, and what was forgotten
        self.is_damaged = False  # one fault is mended before the next
        self.release = 0
        self.disk.mkdir()
        self.shell.write("")
        for step in (self.install, self.edit, self.file, self.type, self.talk):
            step()
        workspace.write("log.md", f"# Log\n\npassword: {PASSWORD}\n")
        self.run("index", workspace.notes, self.disk)
        self.run("history", "index", self.shell.file)
        self.run("conversations", "index", self.talks.folder)

    @property
    def store(self):
        return self.workspace.settings.store

    @property
    def unknown_password(self):
        """One that only the next release masks."""
        return f"Later{self.release}-lab"

    def command(self):
        """Return a new marker, and a command that has it and a password."""
        marker = f"mark{next(self.numbers)}x"
        password = self.chance.choice([PASSWORD, self.unknown_password])
        return marker, f"sshpass -p {password} ssh {marker}"

    def run(self, *words):
        """Run a command. If it fails on a damaged store, follow its advice and run it again."""
        try:
            vault(*words)
        except USER_ERRORS as error:
            if isinstance(error, NotFound) or not self.is_damaged:
                raise
            vault(*advised(explain(error))[0])
            vault(*words)

    def maybe_killed(self, action):
        return was_killed(action, int(self.chance.expovariate(1 / 14)))

    def served(self):
        """Return the markers being served, by kind, having held their revision to them."""
        with closing(Snapshot(self.store.snapshots / self.store.current())) as snapshot:
            db = snapshot.db
            notes = [*db.execute("SELECT path, row FROM documents ORDER BY path")]
            runs = "SELECT text FROM history_runs JOIN history ON row = command ORDER BY time"
            texts = {
                "notes": [snapshot.text(row).decode() for path, row in notes if path[0] != "f"],
                "files": [snapshot.text(row).decode() for path, row in notes if path[0] == "f"],
                "runs": [text for (text,) in db.execute(runs)],
                "turns": [text for (text,) in db.execute("SELECT text FROM turns ORDER BY 1")],
            }
            assert self.answers.setdefault(snapshot.manifest["revision"], texts) == texts
        return {kind: MARKER.findall(" ".join(each)) for kind, each in texts.items()}

    def check(self):
        for folder in (self.store.kept, self.store.state, *self.store.root.glob("[cs]*/*/")):
            with suppress(apsw.Error, ArrowException):  # it was damaged here
                stored = decoded(folder)
                assert [text for text in self.forbidden if text in stored] == [], folder
        if not self.is_damaged:
            self.served()

    # What the user and other programs do to the sources.

    def edit(self):
        name = f"note{self.chance.randrange(4)}.md"
        file = self.workspace.write(name, f"```sh\n{self.command()[1]}\n```\n")
        if self.chance.random() < 0.2:
            file.unlink()

    def write(self):
        """A tool appends to a note, and may be killed. The note keeps its text and its secret."""
        if self.is_damaged:
            return
        log, (marker, _) = self.workspace.notes / "log.md", self.command()
        before = log.read_text()
        arguments = {"id": "log", "headingPath": ["Log"], "content": marker}
        self.maybe_killed(lambda: APPEND(self.workspace.vault, arguments))
        assert log.read_text().split() in (before.split(), [*before.split(), marker])

    def file(self):
        if self.disk.exists():
            marker, command = self.command()
            (self.disk / f"file-{marker}.md").write_text(f"```sh\n{command}\n```\n")
            self.kept["files"].add(marker)

    def type(self):
        for _ in range(self.chance.randint(1, 3)):
            marker, command = self.command()
            self.shell.append(zsh((next(self.numbers), command)))
            self.kept["runs"].add(marker)

    def talk(self):
        marker, command = self.command()
        name = self.chance.choice([*self.talked, f"talk{next(self.numbers)}"])
        self.talks.add(name, f"Why does `{command}` fail?", "The host is down.")
        self.talked.setdefault(name, set()).add(marker)
        self.kept["turns"].add(marker)

    def trim(self):
        lines = self.shell.file.read_text().splitlines(keepends=True)
        self.shell.write(left := "".join(lines[self.chance.randint(0, len(lines)) :]))
        self.kept["runs"].in_source &= {*MARKER.findall(left)}

    def expire(self):
        if self.talked:
            name = self.chance.choice([*self.talked])
            (self.talks.folder / f"{name}.jsonl").unlink()
            self.kept["turns"].in_source -= self.talked.pop(name)

    def unplug(self):
        files, away = self.kept["files"], self.workspace.folder / "away"
        if away.exists():
            away.rename(self.disk)
            files.in_source = {*files.written}
        elif not self.is_damaged:
            self.disk.rename(away)
            files.in_source = set()
            self.maybe_killed(partial(self.run, "index"))
            self.index()

    # What the user does to the store.

    def index(self):
        self.run("index", *["--rebuild"] * (self.chance.random() < 0.2))
        self.is_damaged = False
        served = self.served()
        on_disk = (file.read_text() for file in self.workspace.notes.glob("*.md"))
        assert sorted(served["notes"]) == sorted(MARKER.findall(" ".join(on_disk)))
        for kind, kept in self.kept.items():
            kept.check(served[kind])
        for marker in served["runs"][-1:] + served["files"][-1:]:
            assert marker in found(self.workspace, marker)[0]
        assert archive.verify(self.store.snapshots / self.store.current()) == []

    def remove(self, kind, markers, *words):
        """Run a command that forgets, again if it is killed."""
        if self.maybe_killed(partial(self.run, *words)):
            with suppress(NotFound):  # it was killed as it ended
                self.run(*words)
        self.kept[kind].drop(markers)
        self.forbidden |= markers

    def forget(self):
        if runs := sorted(self.kept["runs"].served):
            marker = self.chance.choice(runs)
            self.remove("runs", {marker}, "history", "forget", "--pattern", marker, "--confirm")

    def clear(self):
        self.remove("runs", {*self.kept["runs"].written}, "history", "clear", "--confirm")

    def hush(self):
        served = self.kept["turns"].served
        if names := [name for name, markers in self.talked.items() if markers & served]:
            file = self.talks.folder / f"{(name := self.chance.choice(names))}.jsonl"
            self.remove(
                "turns", self.talked.pop(name), "conversations", "forget", file, "--confirm"
            )

    def rollback(self):
        with suppress(NotFound):
            earlier = None if self.is_damaged else promotion.previous(self.store)
            if earlier and not archive.verify(self.store.snapshots / earlier):
                self.run("snapshot", "rollback")
                assert self.store.current() == earlier
                self.kept["files"].served &= {*self.served()["files"]}  # the disk still has them

    def collect(self):
        self.run("snapshot", "gc", "--keep", "1")

    def move(self):
        self.workspace.store = self.workspace.store.rename(f"{self.workspace.store}-moved")
        self.monkeypatch.setenv("VAULT_STORE", str(self.workspace.store))

    # What goes wrong.

    def kill(self):
        self.maybe_killed(partial(self.run, "index"))

    def damage(self):
        if not self.is_damaged:
            self.spoil([self.chance.choice(files_of(self.store))])

    def lose(self):
        if not self.is_damaged:
            self.spoil(sorted(self.store.kept.iterdir()))

    def spoil(self, files):
        self.is_damaged = True
        for file in files:
            # With no history served, no snapshot knows which files to follow.
            if self.kept["runs"].served or file != self.store.kept / "history.db":
                print(" ", file.relative_to(self.store.root), how := self.chance.choice([*DAMAGES]))
                DAMAGES[how](file)

    def install(self):
        """Stand in for a release: its own digest, and rules that miss one password."""
        rules = json.dumps([[], [self.unknown_password]])
        self.monkeypatch.setattr(detector, "_additions", lambda _: rules)
        self.monkeypatch.setattr(recipe, "_code_digest", partial(str, self.release))

    def upgrade(self):
        """Other code, which masks one more password. After its advice, no file has that."""
        password = self.unknown_password.lower()
        self.release += 1
        self.install()
        self.kill()
        self.index()
        assert password not in decoded(self.store.snapshots / self.store.current())
        if exposure := remask.exposure(self.workspace.settings):
            for words in advised(exposure[1]):
                vault(*words)
        self.forbidden.add(password)


@pytest.mark.parametrize("seed", range(LIVES))
def test_nothing_is_lost_or_leaked_in_a_life(workspace, monkeypatch, seed):
    life = Life(workspace, seed, monkeypatch)
    steps = [*life.chance.choices(KINDS, k=STEPS), *EPISODES]
    life.chance.shuffle(steps)
    for step in " ".join(["index", *steps, "index"]).split():
        print(step)
        getattr(life, step)()
        life.check()
