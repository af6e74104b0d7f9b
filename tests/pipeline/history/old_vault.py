"""Made-up notes and history, and the database that Command Vault 0.9.1 wrote from them.

`python -m tests.pipeline.history.old_vault PATH/TO/ITS/vault` runs it again and writes the dump,
in which the folder and the password are placeholders. Full-text tables are left out: nothing reads
them.
"""

import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

DUMP = Path(__file__).with_name("command-vault-0.9.1.sql")
PASSWORD = "Tide" + "-pool-" + "7731x"
LOG = "\n".join(
    f"Step {n}: the relay answered request {n * 37} after {n % 9} seconds." for n in range(70)
)
SCRIPT = """import requests

def main():
    reply = requests.get("http://harbour.example/status")
    print(reply.status_code)

main()"""
NOTES = {
    "notes/stays.md": "# Stays\n\nThe lighthouse listens on two ports.\n\n"
    "```bash\n$ nmap -sV lighthouse.example\n```\n",
    "notes/moves.md": "# Moves\n\nThe ferry shares a timetable with guests.\n\n"
    "```bash\n$ smbclient -L ferry.example\n```\n",
    "notes/challenges/Harbour (web).md": f"""# Harbour (Hard)

Tags: #sqli #tides

The harbour master keeps the manifest in a database.

## Relay

{LOG}

## Way in

Log in with the password from the backup.

```bash
$ mysql -u root -p@PASSWORD@ manifest
```

## Scan

```
$ nmap -sU quay
```

## Check

```python
{SCRIPT}
```
""",
    "elsewhere/Buoy.md": "# Buoy\n\nThe buoy reports the swell every minute.\n\n"
    "```bash\n$ snmpwalk buoy.example\n```\n",
}
HISTORY = """\
: 1700000000:0;nmap -sC quay.example
: 1700000500:0;nmap -sC quay.example
: 1700000900:0;nmap -sC quay.example
: 1700001000:0;curl -u pilot:@PASSWORD@ http://quay.example/
: 1700002000:0;cd finance
hashcat -m 1000 tides.txt
"""


def write_files(folder):
    for path, text in {**NOTES, "zsh_history": HISTORY}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text.replace("@PASSWORD@", PASSWORD).encode())


def restore(folder):
    """The files, and the database as it would have been written in `folder`."""
    write_files(folder)
    dump = DUMP.read_text(encoding="utf-8")
    with closing(sqlite3.connect(folder / "vault.db")) as db:
        db.executescript(
            dump.replace("@FOLDER@", folder.as_posix()).replace("@PASSWORD@", PASSWORD)
        )
    return folder / "vault.db"


def _dump(program, folder):
    write_files(folder)
    env = {"HOME": str(folder), "VAULT_DB": str(folder / "vault.db"), "PATH": os.defpath}
    for root in ("notes", "elsewhere"):
        subprocess.run([program, "index"], env=env | {"WRITEUPS": str(folder / root)}, check=True)
    subprocess.run([program, "history", "index", folder / "zsh_history"], env=env, check=True)
    with closing(sqlite3.connect(folder / "vault.db")) as db:
        lines = [line for line in db.iterdump() if "_fts" not in line and "writable" not in line]
        lines.append(f"PRAGMA user_version = {db.execute('PRAGMA user_version').fetchone()[0]};\n")
    return "\n".join(lines).replace(str(folder), "@FOLDER@").replace(PASSWORD, "@PASSWORD@")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        DUMP.write_text(_dump(sys.argv[1], Path(scratch).resolve()), encoding="utf-8")
