"""`vault notes save`."""

import time

import pytest

from fieldvault.author.edit.save import Entry, save
from fieldvault.core.errors import BadInput

SECRET = "Vq7" + "tLm92" + "xKd"


def stored(workspace):
    sql = "SELECT path, text, purpose FROM commands JOIN documents d ON d.row = document"
    return sorted(workspace.vault.snapshot().db.execute(sql))


def test_the_last_command_typed_or_a_hit_is_saved(workspace, home):
    workspace.write("a.md", "Mirror the photos:\n\n```bash\nrsync -a photos/ backup/\n```\n")
    workspace.build()
    assert "no shell history" in workspace.run("notes", "save", "-p", "A", status=1).stderr
    history, now = home / ".zsh_history", int(time.time())
    history.write_text(f": {now - 9}:0;make old\n")
    workspace.run("history", "index", history)

    def typed(seconds, command):
        with history.open("a") as file:
            file.write(f": {now + seconds}:0;{command}\n")

    typed(-2, f"mysql -u root -p{SECRET} shop")
    typed(-1, "vault notes save -p 'Open the shop'")
    assert "--purpose" in workspace.run("notes", "save", status=1, input="").stderr
    done = workspace.run("notes", "save", "-p", "Open the shop", "-g", "db,#ops")
    assert "Saved in commands/open-the-shop" in done.stdout and "not saved" in done.stderr
    found = workspace.json("find", "mysql", "-g", "db", "-g", "ops")["results"]
    assert found[0]["path"] == "commands/open-the-shop.md"

    workspace.run("find", "-k", "command", "rsync")
    workspace.run("notes", "save", "1", "--to", "sheet")
    typed(0, "lsof -i :8080")  # which no build has seen
    workspace.run("find", "-k", "history", "lsof")
    workspace.run("notes", "save", "1", "--to", "sheet", "-p", "Who listens")
    assert stored(workspace)[1:] == [
        ("commands/open-the-shop.md", "mysql -u root -p<secret> shop", "Open the shop"),
        ("sheet.md", "lsof -i :8080", "Who listens"),
        ("sheet.md", "rsync -a photos/ backup/", "Mirror the photos"),
    ]
    assert "not a command" in workspace.run("notes", "save", "a.md", status=1).stderr


def test_a_saved_command_comes_back_whole(indexed):
    commands = [
        "frob",
        "echo '```' [[x]]",
        "cat <<E\n# a\n```\nE",
        "tar c \\\n  a",
        "Get-Date -Utc",
    ]
    for command in commands:
        save(indexed.vault, Entry(command, "Do [[it]]\nwell"), "sheet", None)
    assert stored(indexed) == [("sheet.md", one, "Do [[it]] well") for one in sorted(commands)]
    assert [file.name for file in indexed.notes.glob("*.md")] == ["sheet.md"]


def test_a_sheet_keeps_its_bytes_and_its_secrets(notebook):
    before = f"# Sheet\r\n\r\n    mysql -u root -p{SECRET}"
    notebook.write("sheet.md", before)
    save(notebook.vault, Entry("mysql -u app -p{REDACTED}", "As app", ["db"]), "sheet", None)
    added = "\n\n#db\n\n```bash\n# As app\nmysql -u app -p<secret>\n```\n"
    assert notebook.text("sheet.md") == before + added.replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("entry", "sheet", "cause"),
    [
        (Entry("df -h", "Again"), "sheet", "already"),
        (Entry("du -h", "Taken"), None, "already exists"),
        (Entry("du -h", "A"), "open", "inside a block"),
        (Entry("du -h", "A"), "git.cheat", "not Markdown"),
        (Entry("du -h", "A"), "../out", "not an id inside"),
        (Entry("du -h", "A", ["c++"]), "sheet", "no tag"),
        (Entry(" ", "A"), "sheet", "both needed"),
    ],
)
def test_a_refused_save_changes_nothing(notebook, entry, sheet, cause):
    notebook.write("sheet.md", "```bash\ndf -h\n```\n")
    notebook.write("commands/taken.md", "Text.")
    notebook.write("open.md", "```bash\nls\n")
    notebook.write("git.cheat", "% git\n")
    before = notebook.tree()
    with pytest.raises(BadInput, match=cause):
        save(notebook.vault, entry, sheet, None)
    assert notebook.tree() == before
