"""A command with the particulars of one occasion replaced by placeholders.

Notes and history name them differently, as Command Vault does.
"""

import re

_ADDRESS = r"(?<![\w.])(?P<IP>\d{1,3}(?:\.\d{1,3}){3})(?!\w|\.\d)"
_IN_NOTES = rf"""(?x) (?<![\w.])(?P<TARGET_IP>10\.(?:10|129)(?:\.\d{{1,3}}){{2}})(?!\w|\.\d)
    | {_ADDRESS} | (?<![\w-])(?P<TARGET>[\w-]++\.(?:htb|thm|vl|lab|local))(?![\w-]|\.\w)
    | (?<=\s-p\ )(?P<PORT>\d{{1,5}})(?!\S)"""
_IN_HISTORY = rf"""(?x) (?<!-){_ADDRESS}
    | (?<![\w-])(?P<DOMAIN>[\w-]++\.(?:htb|local|vl|thm))(?![\w-]|\.\w)
    | (?:(?<=/home/)|(?<=/Users/))(?P<USER>\w[\w.-]*) | (?<=/tmp/)(?P<FILE>\w[\w.-]*)"""
# Far quicker than those patterns, and most commands stop here.
_WORTH_A_LOOK = re.compile(r"\.(?:\d|htb|thm|vl|lab|local)|-p \d|/(?:home|Users|tmp)/")


def template_of(command: str, particulars: str = _IN_NOTES) -> str:
    """Replace the addresses, lab hosts and port in a note's command."""
    if not _WORTH_A_LOOK.search(command):
        return command
    return re.sub(particulars, lambda found: f"{{{found.lastgroup}}}", command)


def history_template_of(command: str) -> str:
    """Replace the addresses, lab hosts, user names and temporary files in a typed command."""
    return template_of(command, _IN_HISTORY)
