"""Transcripts for tests: some that the real clients wrote, and made-up ones like Claude Code's."""

import json
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from fieldvault.pipeline.sources.conversations.managing import index_conversations
from fieldvault.schemas.tools.find import FIND
from fieldvault.serve.conversations.reading import conversations, read_conversation
from fieldvault.serve.tools.toolsets import call

FIXTURES = Path(__file__).parent / "fixtures" / "transcripts"
TOKEN = "ghp_" + "Wd4Hn8Ks2Qz6Vb1Xm5Tj9Lc3Rf7Yp0Ae4GuN"
_PLACES = {
    "claude": ".claude/projects/-home-me-shop/{}.jsonl",
    "codex": ".codex/sessions/2026/12/26/rollout-{}.jsonl",
    "gemini": ".gemini/tmp/shop/chats/session-{}.jsonl",
}
_numbers = count()


def install(home, name):
    """Put a fixture where its client would have written it, with the token planted."""
    file = home / _PLACES[name.partition("-")[0]].format(name)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes((FIXTURES / f"{name}.jsonl").read_bytes().replace(b"PLANTED", TOKEN.encode()))
    if name.startswith("gemini"):
        (file.parents[1] / ".project_root").write_text("/home/me/shop")
    return file


def rows(*steps, day="2025-03-04", cwd="/home/me/shop"):
    """Texts alternate between user and assistant. A tuple is a command, its output and status."""
    is_user = True
    for step in steps:
        name = f"row-{(number := next(_numbers))}"
        time = datetime.fromisoformat(day).replace(hour=12, tzinfo=UTC) + timedelta(
            milliseconds=number
        )
        stated = {"uuid": name, "timestamp": time.isoformat(), "cwd": cwd}
        if isinstance(step, str):
            role = "user" if is_user else "assistant"
            yield {"type": role, "message": {"role": role, "content": step}, **stated}
            is_user = not is_user
            continue
        command, output, status = step
        use = {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": name, "is_error": bool(status)}
        result["content"] = f"Exit code {status}\n{output}" if status else output
        yield {"type": "assistant", "message": {"content": [use]}, **stated}
        yield {"type": "user", "message": {"content": [result]}, **stated}


def lines(*steps, **circumstances):
    return "".join(json.dumps(row) + "\n" for row in rows(*steps, **circumstances))


class Talks:
    """A folder of transcripts beside a workspace."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.folder = workspace.folder / "transcripts"
        self.folder.mkdir()

    def add(self, name, *steps, **circumstances):
        return self.append(name, lines(*steps, **circumstances))

    def append(self, name, data):
        file = self.folder / f"{name}.jsonl"
        with file.open("ab") as stream:
            stream.write(data if isinstance(data, bytes) else data.encode())
        return file

    def index(self):
        return index_conversations(self.workspace.settings, [self.folder])

    def find(self, query, **arguments):
        return call(FIND, self.workspace.vault, {"query": query, **arguments})["results"]

    def found(self, query, **arguments):
        return [Path(hit["path"]).stem for hit in self.find(query, **arguments)]

    def turns(self):
        """Every turn that is served, by its transcript's name."""
        snapshot = self.workspace.vault.snapshot()
        return {
            Path(one["path"]).stem: read_conversation(snapshot, id_of(one))["turns"]
            for one in conversations(snapshot)
        }

    def texts(self):
        return {name: [turn["text"] for turn in turns] for name, turns in self.turns().items()}

    def holders(self, text):
        """The store's files that hold the text, in any case. Parquet is read, being compressed."""
        import pyarrow.parquet

        def content(file):
            is_parquet = file.suffix == ".parquet"
            table = pyarrow.parquet.read_table(file).to_pylist() if is_parquet else ""
            return (file.read_bytes() + str(table).encode()).lower()

        files = (file for file in self.workspace.store.rglob("*") if file.is_file())
        return [file.name for file in files if text.lower().encode() in content(file)]


def id_of(record):
    return int(record["reference"].partition(":")[2])
