"""Made-up notes and history, few enough that every hit fits on a page whatever its rank."""

LAB = {
    "lab/boxes/Kiln (Easy).md": """\
# Kiln (Easy)

Tags: #linux #sqli

## Recon

Scan the ports of the kiln controller:

```console
$ nmap -sV 192.0.2.21
80/tcp open  http
```

## Foothold

The search box of the kiln is injectable, and a script reads the glaze table:

```python
import requests

def probe(row):
    return requests.get("http://kiln.example/", params={"q": f"' OR id={row}--"}).text

for row in range(20):
    print(probe(row))
```
""",
}
PROJECT = {
    "vault/overview.md": """\
---
title: Pottery overview
type: overview
status: current
date: 2025-03-01
summary: How the pottery books its kiln.
tags: [pottery]
---

# Pottery overview

## Booking

Each Firing of the kiln is booked a week ahead. See [[cooling]], [[glossary]] and [[unwritten]].
""",
    "vault/cooling.md": """\
---
title: Cooling
type: gotcha
status: current
date: 2025-03-02
summary: Pots crack if the kiln is opened early.
tags: [pottery, safety]
---

# Cooling

## Waiting

Leave the kiln shut overnight after a Firing, or the pots crack. Back to [[overview]].
""",
    "vault/glossary.md": """\
---
title: Glossary
type: glossary
status: current
date: 2025-03-03
summary: The words of the pottery.
tags: [pottery]
terms: [Firing]
---

# Glossary

## Firing

One heating of the kiln, from cold to cold.
""",
}
ARCHIVE = {
    "archive/backup.md": """\
# Backup

Copy the photographs to the spare disk nightly:

```console
$ rsync -a photos/ backup/
```
""",
}
HISTORY = {
    "zsh_history": (
        ": 1700000000:0;dig kiln.example\n"
        ": 1700000100:0;nmap -p 80 kiln.example\n"
        ": 1700086400:0;dig kiln.example\n"
    ),
    "bash_history": "tar czf glazes.tgz glazes\ncurl -I kiln.example\ntar czf glazes.tgz glazes\n",
}
OTHER_FORMATS = {
    "lab/loading.org": "* Loading\nLeave a finger of room between the shelves.\n",
    "lab/wash.txt": "Paint the shelves with wash before each glaze.\n",
}
CONVERSATION = (
    "Why does the firing stop early?",
    "The thermocouple may be loose, so I will read it.",
    ("pyrometer --read", "no signal on channel 1", 1),
)


def index(product):
    product.write(LAB | PROJECT | HISTORY)
    product.output("vault index lab vault")
    product.output("vault history index zsh_history")
    return product
