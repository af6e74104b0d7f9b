"""A real shell under a pseudo-terminal. Every wait is for something on the screen."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pexpect = pytest.importorskip("pexpect")

SHELLS = ("zsh", "bash", "fish")
PICK = "\x07"
# Ctrl-T writes the line being edited to a file, empties it, and says so.
_START_UP = {
    "zsh": """
        autoload -Uz compinit; compinit -u -D; PS1='ready> '
        dump() { print -rn -- "$BUFFER" >~/line; BUFFER=; print DUMPED; zle reset-prompt }
        zle -N dump; bindkey -e; bindkey '^T' dump
        eval "$(INIT)"
    """,
    "bash": """
        PS1='ready> '
        dump() { printf %s "$READLINE_LINE" >~/line; READLINE_LINE=; echo DUMPED; }
        bind -x '"\\C-t": dump'
        eval "$(INIT)"
    """,
    "fish": """
        set fish_greeting; set fish_autosuggestion_enabled 0
        function fish_prompt; printf 'ready> '; end
        function dump; commandline >~/line; commandline ''; echo DUMPED; commandline -f repaint; end
        bind \\ct dump
        INIT | source
    """,
}


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


class Terminal:
    def __init__(self, shell, init, **variables):
        need(shell)
        self.shell = shell
        self.home = Path.home()
        start_up = self.home / ".zshrc"
        start_up.write_text(_START_UP[shell].replace("INIT", init))
        # Without this folder, fish starts a job that reads every manual page.
        (self.home / ".local/share/fish/generated_completions").mkdir(parents=True, exist_ok=True)
        arguments = {
            "zsh": ["-d"],
            "bash": ["--noprofile", "--rcfile", str(start_up)],
            "fish": ["--init-command", f"source {start_up}"],
        }
        environment = {k: v for k, v in os.environ.items() if not k.startswith("FZF_")}
        locale = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
        self.child = pexpect.spawn(
            shutil.which(shell),
            arguments[shell],
            env=environment | {"TERM": "xterm", "LC_ALL": locale, **variables},
            cwd=self.home,
            dimensions=(30, 160),
            encoding="utf-8",
            codec_errors="replace",
            timeout=120,
        )
        self.child.delaybeforesend = None
        self.seen = ""
        self.wait("ready> ")

    def type(self, keys, *then):
        self.child.send(keys)
        self.wait(*then)

    def wait(self, *texts):
        for text in texts:
            self.child.expect_exact(text)
            self.seen += self.child.before + text

    def finish(self, keys):
        """The last keys for fzf. It leaves the alternate screen, and the shell draws its prompt."""
        self.type(keys, "\x1b[?1049l", "ready> ")

    def line(self):
        self.type("\x14", "DUMPED", "ready> ")
        text = (self.home / "line").read_bytes().decode()
        return text.removesuffix("\n") if self.shell == "fish" else text


def words_in(shell, command):
    """What that shell makes of a `printf '%s\\0' ...` command."""
    need(shell)
    done = subprocess.run([shell, "-c", command], capture_output=True, check=True)
    return done.stdout.decode().split("\0")[:-1]
