"""A small vault with something of everything, and a real server over it."""

import threading
from contextlib import contextmanager

from fieldvault.serve.web.app import Builder, make_app
from fieldvault.serve.web.server import address_of, listen, make_server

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


def hostile_note(decoy):
    """Every sample would set `window.ran`, or fetch from `decoy`."""
    image = '<img src=x onerror="window.ran=1">'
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
def serving(settings, **builder):
    with listen(0) as bound:
        server = make_server(make_app(settings, Builder(**builder)))
        thread = threading.Thread(target=server.run, args=([bound],))
        address = address_of(bound)
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()
