"""The parts of a repository that deserve a note: modules, routes, schemas and scripts."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from fieldvault.author.files.git import git, records
from fieldvault.core.errors import BadInput
from fieldvault.core.text import decode

KINDS = ("src-module", "route-file", "schema-file", "script")
ROUTE_SCAN_BYTES = 256 * 1024

_SKIPPED_FOLDERS = {
    *("node_modules", "dist", "build", "coverage", ".next", "out", "vendor", ".vault-cache"),
    *(".venv", "site-packages"),
}
_NOT_PRODUCT_PACKAGES = {"src", "test", "tests", "docs", "examples", "migrations"}
_SCHEMA_FOLDERS = re.compile(r"(?:^|/)(?:migrations?|prisma|db/migrate|schema)/")

# A string is matched too, and kept, so that the `/*` in "/api/*" opens no comment.
_STRING = r"""("(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?)"""
_C_COMMENTS = re.compile(rf"//.*|/\*(?s:.*?)(?:\*/|\Z)|{_STRING}")
_HASH_COMMENTS = re.compile(rf"""#.*|\"{{3}}(?s:.*?)(?:\"{{3}}|\Z)|{_STRING}""")
_COMMENTS = {
    **dict.fromkeys((".js", ".jsx", ".ts", ".tsx", ".mjs", ".cjs"), _C_COMMENTS),
    **dict.fromkeys((".go", ".java", ".kt", ".rs", ".php"), _C_COMMENTS),
    **dict.fromkeys((".py", ".rb"), _HASH_COMMENTS),
}
_VERB = "get|post|put|patch|delete|head|options"
_ROUTE = re.compile(
    rf"""
      \b(?:app|router) (?:\.|->) (?i:{_VERB}|use|all) \s*\(
    | \b(?:fastify|server) \. (?i:{_VERB}|route) \s*\(
    | @(?:Get|Post|Put|Patch|Delete|Head|Options|All|Controller) \s*\(    # Nest
    | @(?:Get|Post|Put|Patch|Delete|Request)Mapping \b                    # Spring
    | \bcreateRouter \s*\(
    | @\w+ \. (?:route|api_route|websocket) \s*\(                         # Flask, FastAPI
    | @\w+ \. (?:{_VERB}) \s*\( \s* ["']/                                 # not `@mock.patch`
    | ^urlpatterns \b                                                     # Django
    """,
    re.VERBOSE | re.MULTILINE,
)
_MANIFESTS: dict[str, tuple[Callable[[str], Any], tuple[str, ...]]] = {
    "package.json": (json.loads, ("scripts",)),
    "pyproject.toml": (
        tomllib.loads,
        ("project.scripts", "project.gui-scripts", "tool.poetry.scripts"),
    ),
}


class Component(NamedTuple):
    kind: str
    name: str
    path: str
    changed: int | None  # the time of its last commit


def find_components(
    repository: Path, notes: Path | None, warn: Callable[[str], None]
) -> list[Component]:
    """Find the components among the files that git tracks, leaving out the `notes`."""
    if not (repository / ".git").exists():
        problem = "has no .git" if repository.exists() else "does not exist"
        raise BadInput(f"{repository} {problem}.", hint="Give the top folder of a git repository.")
    inner_notes = notes if notes and repository in notes.parents else None
    files = [
        path
        for path in records(git(repository, "ls-files", "-z", "--deduplicate"))
        if _SKIPPED_FOLDERS.isdisjoint(path.split("/")[:-1])
        and not (inner_notes and (repository / path).is_relative_to(inner_notes))
    ]
    changed = _last_commits(repository)
    components = [
        Component(
            "src-module",
            PurePosixPath(folder).name,
            members[0],
            max((changed[path] for path in members if path in changed), default=None),
        )
        for folder, members in _modules(files).items()
    ]
    for path in files:
        if _declares_routes(repository / path):
            components.append(Component("route-file", path, path, changed.get(path)))
        if _is_schema(path):
            components.append(
                Component("schema-file", PurePosixPath(path).name, path, changed.get(path))
            )
    for manifest in _MANIFESTS:
        try:
            components += _scripts(repository / manifest)
        except (ValueError, RecursionError) as error:
            warn(f"The scripts of {manifest} are left out, because it does not parse: {error}")
    return components


def _modules(files: list[str]) -> dict[str, list[str]]:
    """The files of each folder under `src/`, and of each outermost Python package elsewhere."""
    packages = {
        path.removesuffix("/__init__.py") for path in files if path.endswith("/__init__.py")
    }
    modules: dict[str, list[str]] = {}
    for path in files:
        folders = path.split("/")[:-1]
        for depth, name in enumerate(folders, 1):
            folder = "/".join(folders[:depth])
            under_src = folders[0] == "src"
            if name in _NOT_PRODUCT_PACKAGES and not under_src:
                break
            if depth == 2 if under_src else folder in packages:
                modules.setdefault(folder, []).append(path)
                break
    return modules


def _declares_routes(file: Path) -> bool:
    comments = _COMMENTS.get(file.suffix)
    if comments is None or file.is_symlink() or not file.is_file():
        return False
    with file.open("rb") as stream:
        code = decode(stream.read(ROUTE_SCAN_BYTES))
    return bool(_ROUTE.search(code) and _ROUTE.search(comments.sub(r"\1", code)))


def _is_schema(path: str) -> bool:
    name = PurePosixPath(path).name
    if name.endswith(".sql") or name == "schema.prisma":
        return True
    return name != "__init__.py" and bool(_SCHEMA_FOLDERS.search(path))


def _scripts(manifest: Path) -> Iterator[Component]:
    if not manifest.is_file():
        return
    parse, tables = _MANIFESTS[manifest.name]
    content = parse(decode(manifest.read_bytes()))
    for table in tables:
        scripts = content
        for key in table.split("."):
            scripts = scripts.get(key) if isinstance(scripts, dict) else None
        for name in scripts if isinstance(scripts, dict) else ():
            yield Component("script", name, f"{manifest.name}#scripts.{name}", None)


def _last_commits(repository: Path) -> dict[str, int]:
    """Date each file in one pass over the history: a git process for each takes minutes."""
    options = ("-z", "--name-only", "--no-renames", "--no-show-signature", "--format=/%ct")
    times: dict[str, int] = {}
    time = 0
    for entry in records(git(repository, "log", *options, "--ignore-missing", "HEAD", "--")):
        if entry.startswith("/"):  # which no path in a repository does
            time = int(entry[1:])
        else:
            times.setdefault(entry.removeprefix("\n"), time)
    return times
