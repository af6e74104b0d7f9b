"""Made-up transcripts, with the rows and the proportions of those that the three clients write.

Most of a real transcript is files that were read, command output stored twice, and bookkeeping.
Words are drawn by Zipf's law, so that some are in every conversation and most are rare.
"""

import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import accumulate, product
from pathlib import Path
from typing import Any, NamedTuple
from uuid import NAMESPACE_OID, UUID, uuid5

_GRAMMAR = "the to a and of is in it that for i this with on not be are as so we you but now if"
_SYLLABLES = [first + second for first, second in product("bdfgklmnprstvz", "aeiou")]
_PROGRAMS = ("git log", "grep -rn", "pytest -q", "docker logs", "kubectl get", "make", "npm run")
_START = 1_735_689_600  # 2025-01-01

Row = dict[str, Any]


class Step(NamedTuple):
    role: str  # user, assistant, command or read
    text: str
    output: str = ""
    status: int = 0


class Writer:
    def __init__(self, seed: int = 0) -> None:
        self.chance = chance = random.Random(seed)
        made = {
            "".join(chance.choices(_SYLLABLES, k=chance.randint(2, 4))): 0 for _ in range(80_000)
        }
        vocabulary = [*_GRAMMAR.split(), *made]
        weights = [*accumulate(1 / (rank + 2.7) for rank in range(len(vocabulary)))]
        self._words = chance.choices(vocabulary, cum_weights=weights, k=4_000_000)

    def words(self, count: int) -> list[str]:
        start = self.chance.randrange(len(self._words) - count)
        return self._words[start : start + count]

    def _text(self, median_words: int, line_end: str) -> str:
        words = self.words(min(1 + int(median_words * self.chance.lognormvariate(0, 1)), 5_000))
        return line_end.join(" ".join(words[at : at + 11]) for at in range(0, len(words), 11))

    def exchange(self) -> Iterator[Step]:
        chance = self.chance
        yield Step("user", self._text(25, ". "))
        for _ in range(chance.randrange(12)):
            if chance.random() < 0.5:
                yield Step("assistant", self._text(14, ". "))
            if chance.random() < 0.5:
                command = f"{chance.choice(_PROGRAMS)} {' '.join(self.words(3))}"
                yield Step("command", command, self._text(50, "\n"), int(chance.random() < 0.1))
            else:
                yield Step("read", f"src/{self.words(1)[0]}.py", self._text(600, "\n"))
        yield Step("assistant", self._text(120, ". "))

    def fill(self, home: Path, size: int) -> list[Path]:
        """Write about `size` bytes where the clients would, and return the files."""
        files: list[Path] = []
        while size > 0:
            number = len(files)
            client = self.chance.choices([*_CLIENTS], (7, 2, 1))[0]
            name = UUID(int=self.chance.getrandbits(128))
            files.append(home / _CLIENTS[client][0].format(name=name, project=f"p{number % 20}"))
            exchanges = 1 + int(4 * self.chance.lognormvariate(0, 1.2))
            steps = [step for _ in range(exchanges) for step in self.exchange()]
            size -= append(files[-1], client, steps, _START + 14_400 * number, number % 20)
        return files


def append(file: Path, client: str, steps: list[Step], time: int, project: int = 0) -> int:
    """Add these steps to a transcript, and return how many bytes they took."""
    rows = []
    for number, step in enumerate(steps):
        name = str(uuid5(NAMESPACE_OID, f"{file.name} {time} {number}"))
        moment = datetime.fromtimestamp(time + 5 * number, UTC).isoformat()
        made = _CLIENTS[client][1](step, name, f"/home/me/p{project}")
        rows += (json.dumps(row | {"timestamp": moment}) + "\n" for row in made)
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a", encoding="utf-8") as stream:
        return stream.write("".join(rows))


def _claude(step: Step, name: str, cwd: str) -> Iterator[Row]:
    def row(role: str, content: object, **more: object) -> Row:
        message = {"role": role, "content": content}
        return {"type": role, "message": message, "uuid": f"{name}-{role}", "cwd": cwd, **more}

    yield {"type": "api-request", "id": name, "params": {"betas": ["a-feature-2026-07-01"] * 30}}
    if step.role in ("user", "assistant"):
        yield row(step.role, [{"type": "text", "text": step.text}])
        return
    tool, key = ("Bash", "command") if step.role == "command" else ("Read", "file_path")
    yield row(
        "assistant", [{"type": "tool_use", "id": name, "name": tool, "input": {key: step.text}}]
    )
    content = f"Exit code {step.status}\n{step.output}" if step.status else step.output
    result = {"type": "tool_result", "tool_use_id": name, "content": content}
    yield row("user", [result | {"is_error": bool(step.status)}], toolUseResult={"stdout": content})


def _codex(step: Step, name: str, cwd: str) -> Iterator[Row]:
    item: Row = {"type": "UserMessage" if step.role == "user" else "AgentMessage"}
    if step.role in ("user", "assistant"):
        item["content"] = [{"type": "text", "text": step.text}]
    else:  # it has only the shell to read files with
        command = step.text if step.role == "command" else f"cat {step.text}"
        item = {"type": "CommandExecution", "command": ["/bin/bash", "-lc", command]}
        item |= {"cwd": f"file://{cwd}", "aggregated_output": step.output, "exit_code": step.status}
    yield {"type": "event_msg", "payload": {"type": "item_completed", "item": item | {"id": name}}}
    yield {
        "type": "response_item",
        "payload": {"type": "message", "content": step.output or step.text},
    }
    yield {"type": "token_usage_record", "payload": {"usage": [{"input_tokens": 10}] * 30}}


def _gemini(step: Step, name: str, cwd: str) -> Iterator[Row]:
    if step.role in ("user", "assistant"):
        yield {
            "id": name,
            "type": "user" if step.role == "user" else "gemini",
            "content": step.text,
        }
        return
    tool = "run_shell_command" if step.role == "command" else "read_file"
    call: Row = {"id": name, "name": tool, "args": {"command": step.text, "dir_path": cwd}}
    yield {"id": name, "type": "gemini", "content": "", "toolCalls": [call]}
    output = f"Output: {step.output}" + f"\nExit Code: {step.status}" * bool(step.status)
    call = call | {"result": [{"functionResponse": {"response": {"output": output}}}]}
    yield {"id": name, "type": "gemini", "content": "", "toolCalls": [call]}
    yield {"id": f"{name}-reply", "type": "user", "content": call["result"]}


_CLIENTS = {
    "claude": (".claude/projects/{project}/{name}.jsonl", _claude),
    "codex": (".codex/sessions/2025/01/01/rollout-{name}.jsonl", _codex),
    "gemini": (".gemini/tmp/{project}/chats/session-{name}.jsonl", _gemini),
}
