"""Searching the writeups, against Command Vault: a whole process, a warm server and a late page."""

import json
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from bench.harness import (
    OUR_BIN,
    data,
    environment,
    in_turn,
    measure,
    print_table,
    rival_bin,
    scratch,
)

# Each is asked once of each server, so nothing that is remembered of a query can help.
TERMS = (
    "kerberoasting",
    "nmap",
    "password",
    "reverse shell",
    "sql injection",
    "suid",
    "hydra ssh",
    "pass the hash",
    "-sV",
    "/etc/shadow",
    "CVE-2021-4034",
    "docker escape",
    "wireshark filter",
    "ldap",
    "buffer overflow offset",
)
QUESTIONS = (
    "How did I escalate privileges with a cron job?",
    "What was the command to crack a zip file's password?",
    "How do I upgrade a shell to a full tty?",
    "Which boxes had an open SMB share with credentials in it?",
    "how to find hidden directories on a web server",
    "What did I use to dump hashes from the domain controller?",
    "How can I forward a port through ssh to reach an internal service?",
    "Where did I find a file upload that allowed php?",
    "what is the way to list the processes in a memory image",
    "How do I transfer a file to a Windows machine?",
    "Why did the exploit fail on the first attempt?",
    "When was log poisoning used to turn LFI into code execution?",
    "how did I get data out of an image with steganography",
    "What does sudo -l show about the user's rights?",
    "How was the JWT signature bypassed?",
)
WARM_UP = ("gobuster", "how do I enumerate users", "metasploit payload", "what is a golden ticket")
LATE_PAGE = 50


class Server:
    """A bare JSON-RPC client, so that the time measured is the server's."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self._requests, self._answers = process.stdin, process.stdout
        self._sent = 0
        client = {"name": "bench", "version": "0"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")

    def _send(self, **message: Any) -> None:
        self._requests.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._requests.flush()

    def _ask(self, method: str, **params: Any) -> Any:
        self._sent += 1
        self._send(id=self._sent, method=method, params=params)
        return json.loads(self._answers.readline())["result"]

    def search(self, query: str, cursor: str | None = None) -> Any:
        arguments = {"query": query, "cursor": cursor}
        return self._ask("tools/call", name="search_knowledge", arguments=arguments)[
            "structuredContent"
        ]

    def milliseconds(self, query: str, cursor: str | None = None) -> float:
        started = time.perf_counter()
        self.search(query, cursor)
        return (time.perf_counter() - started) * 1000

    def cursor_to(self, query: str, page: int) -> str | None:
        cursor = None
        for _ in range(page - 1):
            cursor = self.search(query, cursor)["next_cursor"]
            assert cursor, f"{query} has fewer than {page} pages"
        return cursor


@contextmanager
def serving(programs: Path, env: Mapping[str, str]) -> Iterator[Server]:
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [programs / "command-vault"], env=env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
    ) as process:
        server = Server(process)
        for query in WARM_UP:
            server.search(query)
        yield server


def row(name: str, ours: float, theirs: float) -> list[object]:
    return [name, f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}"]


def process_rows(sides: Mapping[Path, Mapping[str, str]]) -> Iterator[list[object]]:
    def milliseconds(programs: Path) -> float:
        return measure([programs / "vault", "search", "nmap"], sides[programs]).seconds * 1000

    times = in_turn(101, *(partial(milliseconds, programs) for programs in sides))
    yield row("`vault search nmap`, whole process", *times)


def floor_table(corpus: Path, env: Mapping[str, str]) -> None:
    """Compare a one-word search with ripgrep's, which has no index and ranks nothing."""
    if not shutil.which("rg"):
        return print("ripgrep is not installed.\n")
    commands = {
        "`rg -i nmap`": ["rg", "-i", "nmap", corpus],
        "`python -c pass`": [OUR_BIN / "python", "-c", "pass"],
        "`vault search nmap`": [OUR_BIN / "vault", "search", "nmap"],
        "`vault find nmap`, keywords": [OUR_BIN / "vault", "find", "nmap"],
    }
    times = in_turn(21, *(lambda c=c: measure(c, env).seconds * 1000 for c in commands.values()))
    rows = [[name, time, time / times[0]] for name, time in zip(commands, times, strict=True)]
    return print_table(["Whole process", "ms", "Over ripgrep"], rows)


def server_rows(servers: list[Server]) -> Iterator[list[object]]:
    times = {q: [server.milliseconds(q) for server in servers] for q in (*TERMS, *QUESTIONS)}
    for name, queries in (("terms", TERMS), ("questions", QUESTIONS), ("both", tuple(times))):
        by_server = list(zip(*(times[query] for query in queries), strict=True))
        for summary in (statistics.mean, statistics.median):
            yield row(f"`search_knowledge`, {name}, {summary.__name__}", *map(summary, by_server))
    for page in (1, LATE_PAGE):
        asks = [partial(s.milliseconds, "password", s.cursor_to("password", page)) for s in servers]
        yield row(f"`search_knowledge` for `password`, page {page}", *in_turn(9, *asks))


def main() -> None:
    corpus = data("writeups")
    with scratch() as folder:
        sides = {
            programs: environment(folder / name, WRITEUPS=corpus, VAULT_DB=folder / name / "v.db")
            for name, programs in (("ours", OUR_BIN), ("theirs", rival_bin()))
        }
        for programs, env in sides.items():
            measure([programs / "vault", "index"], env)
        rows = [*process_rows(sides)]
        ours, theirs = (serving(programs, env) for programs, env in sides.items())
        with ours as our_server, theirs as their_server:
            rows += server_rows([our_server, their_server])
        floor_table(corpus, sides[OUR_BIN])
    print_table(["Search", "Fieldvault (ms)", "Command Vault (ms)", "Times as fast"], rows)


if __name__ == "__main__":
    main()
