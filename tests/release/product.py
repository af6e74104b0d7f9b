"""An installed Fieldvault, driven through its programs alone, so that modules are free to move."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import constants
from mcp import StdioServerParameters, stdio_client

from tests.mcp_client import connected

INSTALLED = Path(sys.executable).parent
_INHERITED = ("SYSTEMROOT", "TMPDIR", "LD_LIBRARY_PATH", "PYTHONPYCACHEPREFIX")


class Product:
    """The programs in `programs`, with `folder` as their home and working folder."""

    def __init__(self, folder, programs=INSTALLED):
        self.folder = folder
        self.programs = programs
        self.store = folder / "store"
        folder.mkdir(parents=True, exist_ok=True)
        self.env = {
            **{name: os.environ[name] for name in _INHERITED if name in os.environ},
            "HOME": str(folder),
            "PATH": f"{programs}{os.pathsep}{os.defpath}",
            "HF_HUB_CACHE": constants.HF_HUB_CACHE,
            "HF_HUB_OFFLINE": "1",
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
            "VAULTMCP_AGENT": "0",
            "VAULT_EMBED": "0",
        }

    def write(self, files):
        for path, text in files.items():
            file = self.folder / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")

    def _launch(self, line):
        """The arguments and environment of `[NAME=VALUE...] PROGRAM [WORD...]`."""
        words, env = line.split(), dict(self.env)
        while "=" in words[0]:
            name, _, value = words.pop(0).partition("=")
            env[name] = value
        if words[0] != "claude-code-vault":  # which keeps its store in the notes folder
            env.setdefault("VAULT_STORE", str(self.store))
        return [str(self.programs / words[0]), *words[1:]], env

    def run(self, line):
        arguments, env = self._launch(line)
        return subprocess.run(
            arguments,
            env=env,
            cwd=self.folder,
            input="",
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )

    def output(self, line):
        done = self.run(line)
        assert done.returncode == 0, f"{line}: {done.stderr}"
        return done.stdout

    def json(self, line):
        return json.loads(self.output(f"{line} --json"))

    def mcp(self, line):
        (program, *arguments), env = self._launch(line)
        server = StdioServerParameters(command=program, args=arguments, env=env, cwd=self.folder)
        return connected(stdio_client(server, errlog=sys.__stderr__))

    @contextmanager
    def started(self, line):
        arguments, env = self._launch(line)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen(arguments, env=env, cwd=self.folder, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()
