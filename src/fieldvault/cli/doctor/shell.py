"""Checks that the shell loads the picker's key, and that fzf is there."""

import shutil
from collections.abc import Iterator

from fieldvault.cli.doctor.finding import Finding, Subject, advice, ok, problem
from fieldvault.cli.setup.shell import content, init_line, loads_key, users_shell
from fieldvault.schemas.environment import variable
from fieldvault.serve.picker.fzf import INSTALL_HINT
from fieldvault.serve.picker.script import LOADED_VARIABLE, location_flags


def check_key(subject: Subject) -> Iterator[Finding]:
    shell, file = users_shell()
    key = variable(LOADED_VARIABLE)
    is_in_file = file and loads_key(content(file))
    if key:
        yield ok(f"This shell has loaded shell-init; the picker's key is {key}.")
    elif is_in_file:
        yield ok(f"{file} loads the picker's key.")
    elif file:
        line = init_line(shell, [subject.program, *location_flags(subject.location)])
        yield advice("The picker's key is not set up.", f"Add `{line}` to {file}.")
    else:
        fix = f"Use one of them, or run `{subject.command('pick')}`."
        yield advice("The picker's key needs zsh, bash or fish, and SHELL names none.", fix)
    if not shutil.which("fzf"):
        is_bound = key != "none" and (key or is_in_file)
        yield (problem if is_bound else advice)("The picker needs fzf.", INSTALL_HINT)
