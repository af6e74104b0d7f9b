import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from fieldvault.schemas.environment import VARIABLES
from tests.support import LINKED_FOLDERS, REPOSITORY

LOADED_BY_PATH = {"sqlite-zstd-build"}  # an SQLite extension, whose package is never imported


def canonical(name):
    return re.sub(r"[-_.]+", "-", name).lower()


def source_files():
    folders = (*LINKED_FOLDERS, "src")
    return {file.resolve() for folder in folders for file in (REPOSITORY / folder).rglob("*.py")}


def imported_modules():
    files = source_files()
    for node in (node for file in files for node in ast.walk(ast.parse(file.read_bytes()))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_the_declared_dependencies_are_the_imported_ones():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = {canonical(re.match(r"[\w.-]+", line)[0]) for line in project["dependencies"]}
    providers = packages_distributions()
    foreign = set(imported_modules()) - sys.stdlib_module_names - {"fieldvault"}
    assert {canonical(providers[module][0]) for module in foreign} == declared - LOADED_BY_PATH


def test_every_variable_that_is_read_by_name_is_declared():
    reading = r"""(?:environ\.get\(|environ\[|getenv\(|envvar=|variable\(|is_on\()"(\w+)"(?!\] =)"""
    names = {
        name for file in source_files() for name in re.findall(reading, file.read_text("utf-8"))
    }
    assert "VAULT_CONFIG" in names
    assert names - VARIABLES.keys() == set()


def test_variables_are_read_through_their_declaration():
    direct = re.compile(r"environ\.get|getenv")
    readers = [file for file in source_files() if direct.search(file.read_text("utf-8"))]
    assert {file.relative_to(REPOSITORY).as_posix() for file in readers} == {
        "schemas/environment.py",
        "guard/agent/client.py",  # which may import next to nothing
        "guard/agent/control.py",
    }
