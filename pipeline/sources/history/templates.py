"""A history command with its particulars replaced by Command Vault's placeholders."""

import re

_PARTICULAR = re.compile(
    r"(?<![\w.-])(?P<IP>(?:\d{1,3}\.){3}\d{1,3})(?!\w|\.\d)"
    r"|(?<![\w-])(?P<DOMAIN>[\w-]++\.(?:htb|local|vl|thm))(?![\w-]|\.\w)"
    r"|(?:(?<=/home/)|(?<=/Users/))(?P<USER>\w[\w.-]*)"
    r"|(?<=/tmp/)(?P<FILE>\w[\w.-]*)"
)
# Far quicker than the pattern above, and most commands stop here.
_WORTH_A_LOOK = re.compile(r"[./](?:\d+\.\d|htb|local|vl|thm|home/|Users/|tmp/)")


def template_of(command: str) -> str:
    if not _WORTH_A_LOOK.search(command):
        return command
    return _PARTICULAR.sub(lambda found: f"{{{found.lastgroup}}}", command)
