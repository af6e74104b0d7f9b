"""The entry that has an assistant start our MCP server on the user's store."""

from collections.abc import Sequence

from fieldvault.assistants.editor import Json, refusal, section, snippet
from fieldvault.assistants.programs import command_line, launcher_path
from fieldvault.assistants.table import Assistant
from fieldvault.schemas.environment import variable
from fieldvault.schemas.settings import Settings

SERVER_NAME = "fieldvault"


class McpServer:
    """Our entry among an assistant's servers. `options`, if any, replace those after `mcp`."""

    title = "MCP server"

    def __init__(self, assistant: Assistant, ours: Settings, options: Sequence[str] = ()) -> None:
        assert assistant.servers
        self.assistant, self._ours, self._options = assistant, ours, options
        self.file, self._key, self._states_transport = assistant.servers

    def find(self, settings: Json) -> Json | None:
        return section(self.file, settings, self._key).get(SERVER_NAME)

    def put(self, settings: Json) -> None:
        others = section(self.file, settings, self._key)
        settings[self._key] = others | {SERVER_NAME: self.entry(self.find(settings))}

    def remove(self, settings: Json) -> None:
        section(self.file, settings, self._key).pop(SERVER_NAME, None)

    def snippet(self) -> str:
        return snippet(self.file, {self._key: {SERVER_NAME: self.entry()}})

    def entry(self, old: Json | None = None) -> Json:
        """The entry, with what the user added to `old`: variables, timeouts and options.

        An assistant has neither the shell's variables nor its PATH, so everything is spelt out.
        """
        before, ours = command_line(old), self._ours
        if old is not None and not before:
            hint = "To replace that entry, use --remove first."
            raise refusal(self.file, f"its `{SERVER_NAME}` starts no program", hint)
        paths = {"--store": ours.store.root, "--vault": ours.notes_root, "--db": ours.database}
        flags = [word for flag, path in paths.items() if path for word in (flag, str(path))]
        options = self._options or (before[before.index("mcp") + 1 :] if "mcp" in before else [])
        entry: Json = {"type": "stdio"} if self._states_transport else {}
        entry |= old or {}
        entry |= {"command": launcher_path("fieldvault"), "args": [*flags, "mcp", *options]}
        is_moved = variable("VAULT_CONFIG") or variable("XDG_CONFIG_HOME")
        if is_moved and ours.file.exists():
            entry["env"] = section(self.file, entry, "env") | {"VAULT_CONFIG": str(ours.file)}
        return entry
