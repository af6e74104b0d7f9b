"""How the old tools failed, by the group of commands that stands for each."""

from fieldvault.cli.runner import Conventions

CONVENTIONS = {
    "notes": Conventions(usage_status=1),
    "claude-code-vault": Conventions(usage_status=1),
    "secret": Conventions(
        usage_status=1,
        broken_pipe_status=0,
        error="  error: {message}",
        usage_error="  error: usage: {path} {usage}\n  {message}",
        unknown_command="unknown command: {word}\n\nusage: {path} {usage}\nTry '{path} help'.",
    ),
}
