import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support import LINKED_FOLDERS, REPOSITORY

LITTER = shutil.ignore_patterns("__pycache__", "*.egg-info", ".*")


@pytest.mark.parametrize("links", [True, False], ids=["with links", "without links"])
def test_a_wheel_holds_every_file_and_works_outside_the_checkout(tmp_path, links):
    checkout, installed = tmp_path / "checkout", tmp_path / "installed"
    for folder in (*LINKED_FOLDERS, "src"):
        shutil.copytree(REPOSITORY / folder, checkout / folder, symlinks=True, ignore=LITTER)
    for file in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / file, checkout)
    for folder in () if links else LINKED_FOLDERS:
        (checkout / "src" / "fieldvault" / folder).unlink()
        (checkout / "src" / "fieldvault" / folder).write_text(f"../../{folder}")
    make_wheel = [
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "-o",
        tmp_path,
        checkout,
    ]
    subprocess.run(make_wheel, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(installed)
    files = [
        file
        for folder in LINKED_FOLDERS
        for file in (checkout / folder).rglob("*")
        if file.is_file()
    ]
    shipped = installed / "fieldvault"
    assert [file for file in files if not (shipped / file.relative_to(checkout)).exists()] == []

    def run(*arguments):
        env = {**os.environ, "PYTHONPATH": str(installed)}
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=env, encoding="utf-8")

    assert str(installed) in run("-c", "import fieldvault.serve as found; print(found.__file__)")
    run("-m", "fieldvault", "index", REPOSITORY / "examples")
    assert "Tool: nmap" in run("-m", "fieldvault", "search", "nmap")
