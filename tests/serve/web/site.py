"""A small vault with something of everything, and a real server over it."""

import os
import subprocess
import threading
from contextlib import contextmanager

from fieldvault.cli.search.web import builder_of
from fieldvault.serve.web.app import make_app
from fieldvault.serve.web.server import address_of, listen, make_server
from tests.pipeline.history.helpers import Atuin, Shell, lines
from tests.transcripts import Talks

FILLER = "\n\n".join(f"Paragraph {number} says little." for number in range(80))
PICTURE = bytes.fromhex(
    "47494638396101000100800000000000ffffff21f90401000000002c00000000010001000002024401003b"
)
SYNC = "rsync -av photos/ \\\n    backup:/srv/photos"
NOTES = {
    "overview.md": (
        "---\ntitle: Overview\ntype: overview\nstatus: draft\ntags: [ops]\n"
        "owner: '[[backup]]'\n---\n"
        "See [[backup#Restore steps|restoring]], [cache](adrs/cache.md) and [[nowhere]].\n"
    ),
    "runbooks/backup.md": (
        f"---\ntags: [ops, storage]\n---\n# Backup\n\n{FILLER}\n\n"
        f"```console\nme@host:~$ {SYNC}\nsent 10 bytes\nquokka finished\n```\n\n"
        f"## Restore steps\n\nBack to [[overview]].\n\n{FILLER}\n"
    ),
    "adrs/cache.md": "# Cache\n\nWe cache thumbnails, and never rsync them.\n\n![[dot.gif]]\n",
    "adrs/old.md": "---\nstatus: deprecated\n---\n# Old plan\n\nThumbnails by hand.\n",
    "odd/100% #1 what?.md": "# Odd name\n\nA wombat.\n",
    "assets/dot.gif": PICTURE,
}


LONG_COMMAND = "echo " + " ".join(f"word{number:03}" for number in range(275))
HOSTILE_IMAGE = '<img src=x onerror="window.ran=1">'
OBSIDIAN = {
    "garden/plan.md": (
        "# Plan\n\nSee [[soil#^lime]], and ==water **early**==.%%Not on Sundays.%%\n\n"
        "**「設定」**と**「保存」**を押す。 Later.[^when] Sooner.[^also]\n\n"
        "[^also]: If it rains.\n[^when]: In May.\n\n"
        "> [!tip] Run `compost --turn` weekly\n> It needs air.\n\n"
        "> [!faq]- Why so deep?\n> Because of moles.\n\n"
        "%%\n- a struck plan\n\nabout gnomes\n%%\n\n"
        "![[soil#Drainage]]\n\n![[dot.gif|100]] ![[bed.svg]]\n\n"
        "The area is $\\pi r^2$, for $5 or $6.\n\n$$\\frac{a}{b}$$\n\n"
        "```console\n$ ssh -p 2222 <user>@192.0.2.7\n```\n"
    ),
    "garden/soil.md": (
        f"# Soil\n\n{FILLER}\n\nAdd lime in autumn. ^lime\n\n## Drainage\n\nDig a trench.\n\n"
        f"## Weeds\n\nPull them.\n\n{FILLER}\n"
    ),
    "garden/bed.svg": (
        '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20" onload="window.ran=1">'
        '<script>window.ran = 1</script><rect width="40" height="20" style="fill: green"/></svg>'
    ),
}


def add_activity(workspace):
    """Add three days of runs, an undated history, and two conversations."""
    atuin, day = Atuin(workspace), 86_400
    noon = day - 36_800  # of 2023-11-15, in UTC
    atuin.run(noon, "make kiln", cwd="/srv/pottery")
    atuin.run(noon + 60, "make glaze", exit=2, cwd="/srv/pottery")
    atuin.run(noon + 120, "ping -c 1 192.0.2.9")
    for number in range(150):
        atuin.run(noon + 2 * day + number, f"touch crate{number}")
    atuin.run(noon + 4 * day, LONG_COMMAND)
    atuin.index()
    Shell(workspace).index(lines("echo first", "echo heron", "echo last"))
    talks = Talks(workspace)
    chatter = [f"Remark {number} says little." for number in range(160)]
    talks.add(
        "long",
        *chatter,
        "Why does the ferry build fail?",
        "Let me **check** the `Makefile`.",
        ("make ferry", "compiling\nerror: pelican is missing", 2),
        ("ls docks", "north\nsouth", 0),
        *chatter,
    )
    talks.add("hostile", f"Payloads {HOSTILE_IMAGE}", ("echo payloads", HOSTILE_IMAGE, 0))
    talks.index()


def hostile_note(decoy):
    """Every sample would set `window.ran`, or fetch from `decoy`."""
    image = HOSTILE_IMAGE
    return (
        f"---\ntitle: '{image}'\nstatus: '{image}'\ntags: ['<i>x</i>']\nlink: '{image}'\n---\n"
        f"Payloads {image} [one](javascript:window.ran=1) [two](JaVaScRiPt:window.ran=1)\n"
        f"[three](data:text/html,x) [four](<java\tscript:window.ran=1>) [[{image}]]\n\n"
        f"<script>window.ran = 1</script>\n\n<iframe src='{decoy}/frame'></iframe>\n\n"
        f"![remote]({decoy}/pixel.png) [![badge]({decoy}/badge.png)]({decoy}/page)\n\n"
        f"## {image}\n\n```\"><script>\n$ echo '{image}'\n```\n"
    )


def fill(workspace, notes=NOTES):
    for path, content in notes.items():
        workspace.write(path, content)
    return workspace.build(embed=False)


@contextmanager
def serving(settings, may_build=False, port=0):
    with listen(port) as bound:
        server = make_server(make_app(settings, builder_of(settings, may_build)))
        thread = threading.Thread(target=server.run, args=([bound],))
        address = address_of(bound)
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def started(*command, **env):
    """Yield the address of a server in a process of its own."""
    with subprocess.Popen(
        list(map(str, command)), stderr=subprocess.PIPE, text=True, env={**os.environ, **env}
    ) as server:
        try:
            announced = server.stderr.readline()
            assert announced.startswith("Serving at http://127.0.0.1:"), announced
            yield announced.split()[-1]
        finally:
            server.terminate()
