"""A launcher's `main`, run in the test's own process."""

import sys

import pytest


def runner(main, name, monkeypatch, capsys):
    """Return a function that runs `name ARGUMENTS`, checks its status and gives what it printed."""

    def run(*arguments, status=0):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        assert stop.value.code == status, printed
        return printed

    return run
