"""A small vault of every kind of hit, and a way to drive one in this process."""

import os
from unittest.mock import patch

from fieldvault.pipeline.build import build
from fieldvault.pipeline.sources.history.indexing import index_history
from fieldvault.pipeline.sources.roots import VARIABLES
from fieldvault.serve.search.hybrid.operations import VAULT_FIND
from fieldvault.serve.snapshot.reader import Vault

NOTES = {
    "ops/backups.md": """\
---
tags: [ops]
date: 2024-03-01
---
# Backups

## Schedule

Every night the database is dumped and shipped to cold storage, where it stays for ninety days.

## Copying

```bash
$ rsync -avz photos/ nas:/srv/photos
```
""",
    "ops/disks.md": """\
---
tags: [ops, linux]
date: 2023-01-15
---
# Disks

```console
$ df -h
/dev/sda1  ERRQUOKKA7 mounted read-only
$ rsync  -avz photos/   nas:/srv/photos
```
""",
    "opsec/kitchen.md": "# Kitchen\n\nKnead the dough, let it rise overnight and bake it hot.\n",
    "labs/forest.md": """\
# Forest

## ESC8

```bash
$ certipy relay -target http://ca.lab.test
```

## Scanning

```bash
$ nmap -sV 10.0.0.1
$ nmap -sv-like-option 10.0.0.2
```

## Guessing

```python
import requests

for word in open("words.txt"):
    print(requests.post("http://lab.test/login", data={"pin": word}).status_code)
```
""",
    "quota/current.md": "# Limits\n\nEach tenant has a quota of forty uploads.\n",
    "quota/stale.md": "---\nstatus: stale\n---\n# Caps\n\nThe throttle trips at the ninth retry.\n",
    **{
        f"quota/old-{n}.md": f"---\nstatus: deprecated\n---\n# Quota\n\nThe quota was {n}.\n"
        for n in range(120)
    },
    **{f"log/{n}.md": f"# Entry\n\nThe heron count was {n}.\n" for n in range(230)},
}
HISTORY = {1_700_000_000: "kubectl rollout restart deployment/web", 1_720_000_000: "lsof -i :8080"}


class Library:
    def __init__(self, folder, settings):
        self.folder = folder
        self.settings = settings
        self.vault = Vault(settings)

    def add(self, files, **options):
        for path, content in files.items():
            file = self.folder / "notes" / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(content, encoding="utf-8")
        with patch.dict(os.environ, dict.fromkeys(VARIABLES, "")):
            build(self.settings, folders=[self.folder / "notes"], **options)
        return self

    def add_history(self, commands):
        file = self.folder / "zsh_history"
        file.write_text("".join(f": {second}:0;{line}\n" for second, line in commands.items()))
        with patch.dict(os.environ, dict.fromkeys(VARIABLES, "")):
            index_history(self.settings, str(file), None)
        return self

    def using(self, **settings):
        """The same store, under other `embedding` settings."""
        values = {f"embedding.{name}": value for name, value in settings.items()}
        return Library(self.folder, self.settings.overriding(values))

    def find(self, query, **arguments):
        return VAULT_FIND(self.vault, {"query": query, **arguments})


def column(page, key):
    return [hit[key] for hit in page["results"]]


def every_hit(find, query, **arguments):
    page = find(query, **arguments)
    hits = page["results"]
    while page["has_more"]:
        page = find(query, cursor=page["next_cursor"], **arguments)
        hits += page["results"]
    return hits
