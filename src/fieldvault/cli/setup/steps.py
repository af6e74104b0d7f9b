"""What `vault setup` would change. Making this list changes nothing."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from fieldvault.assistants import installer
from fieldvault.assistants.hooks import guard_hooks
from fieldvault.assistants.programs import launcher_path
from fieldvault.assistants.servers import McpServer
from fieldvault.assistants.table import Assistant, assistants
from fieldvault.cli.base import Session
from fieldvault.cli.setup import shell
from fieldvault.cli.setup.notes import note_folders
from fieldvault.pipeline.build import build
from fieldvault.pipeline.sources.conversations.following import Following, stamps, usual_places
from fieldvault.pipeline.sources.conversations.managing import follow
from fieldvault.pipeline.sources.history.indexing import history_files, index_history
from fieldvault.pipeline.sources.roots import effective_sources
from fieldvault.schemas.history import file_paths
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import read_json
from fieldvault.serve.failures import explain
from fieldvault.serve.picker.fzf import INSTALL_HINT
from fieldvault.serve.picker.script import location_flags

SOURCES = ("Notes", "History", "Conversations")  # the areas whose steps fill the store


class Step(NamedTuple):
    area: str
    action: str
    path: Path  # what is read, or what is edited
    run: Callable[[], object]
    state: Literal["planned", "in place", "done", "declined", "failed"] = "planned"
    remark: str = ""  # why it failed, or what is left for the user to do
    guards: Assistant | None = None

    def unless(self, is_in_place: bool) -> "Step":
        return self._replace(state="in place", remark="") if is_in_place else self


def note_steps(settings: Settings, folders: Sequence[Path]) -> Iterator[Step]:
    """Index the given folders; else the sources that there are; else the folders that we find."""
    indexed = {source.path for source in settings.store.sources() if settings.store.current()}
    sources = [Path(source.path) for source in effective_sources(settings, folders)]
    found = [] if folders or indexed or settings.notes_root else note_folders()
    for folder in dict.fromkeys([*sources, *found]):
        given = [folder] if folder in folders or folder not in sources else []
        run = partial(build, settings, folders=given, embed=False)
        yield Step("Notes", "index", folder, run).unless(str(folder) in indexed)


def history_steps(settings: Settings) -> Iterator[Step]:
    followed = read_json(file_paths(settings.store), {}).values()
    for file in history_files(settings):
        run = partial(index_history, settings, str(file))
        yield Step("History", "import and follow", file, run).unless(str(file) in followed)


def conversation_steps(settings: Settings) -> Iterator[Step]:
    followed = {root for root, _ in Following.of(settings.store).places}
    places = usual_places()
    for root in dict.fromkeys(root for root, _ in places):
        own = [place for place in places if place[0] == root]
        if stamps(own):
            run = partial(follow, settings, own)
            yield Step("Conversations", "keep and follow", Path(root), run).unless(root in followed)


def assistant_steps(settings: Settings, remove: bool) -> Iterator[Step]:
    for row in assistants().values():
        if not row.is_found():
            continue
        parts: list[installer.Part] = [McpServer(row, settings)] if row.servers else []
        if row.hooks:
            parts += guard_hooks(row, None, settings.values["secrets.fail_closed"])
        for change in installer.plan(parts, remove=remove):
            part = change.part
            verb = "remove" if remove or change.action == "removed" else "add"
            verb = "update" if change.action == "updated" else verb
            run = partial(installer.apply_all, [part], remove=remove)
            guards = None if isinstance(part, McpServer) or verb == "remove" else row
            step = Step(row.title, f"{verb} the {part.title}", part.file, run, guards=guards)
            if change.error:
                yield step._replace(state="failed", remark=explain(change.error))
            elif change.is_edit or change.after:
                yield step.unless(not change.is_edit)


def shell_steps(session: Session, remove: bool) -> Iterator[Step]:
    name, file = shell.users_shell()
    if file is None:
        return
    program = [launcher_path("fieldvault"), *location_flags(session.location)]
    line = None if remove else shell.init_line(name, program)
    is_changed = shell.with_line(shell.content(file), line) != shell.content(file)
    action = f"{'remove' if remove else 'add'} Ctrl-G and completion"
    needs_fzf = "" if remove or shutil.which("fzf") else f"The key needs fzf. {INSTALL_HINT}"
    if is_changed or not remove:
        run = partial(shell.write_line, file, line)
        yield Step(name, action, file, run, remark=needs_fzf).unless(not is_changed)
