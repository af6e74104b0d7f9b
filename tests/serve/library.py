"""A small vault in which each note is there for some query."""

from fieldvault.serve.tools import toolsets


def asker(workspace):
    """Calls tools by name, as one running server would."""
    vault = workspace.vault
    operations = {operation.tool.name: operation for operation in toolsets.reading(["all"])}
    return lambda name, /, **arguments: operations[name](vault, arguments)


def every_page(ask, name, /, **arguments):
    pages = [ask(name, **arguments)]
    while pages[-1]["has_more"]:
        pages.append(ask(name, **arguments, cursor=pages[-1]["next_cursor"]))
    return pages


def field(page, key):
    return [record[key] for record in page["results"]]


def fence(*commands):
    return "```bash\n" + "".join(f"$ {command}\n" for command in commands) + "```\n"


# A query, the text that holds it, and a decoy that BM25 alone would put first.
LITERALS = {
    "-sV": ("the scan had -sV among many other flags that evening", "sv sv -sv"),
    "c++": ("the service turned out to be written in C++ long ago", "c c c"),
    "10.0.0.1": ("the gateway answered from 10.0.0.1 after some time", "10-0-0-1 10.0.0.10"),
    "read-through": ("we put a read-through cache before the database", "read through"),
    "load_user_v2": ("the handler calls load_user_v2 on every request", "load user v2"),
    "what's \"read?": ("he asked what's \"read? and nobody there knew", "read read read"),
    "use after free": ("the parser had a use after free in its old code", "free after free"),
}

NOTES = {
    **{f"literal/{n}.md": f"{held}\n" for n, (held, _) in enumerate(LITERALS.values())},
    **{f"decoy/{n}.md": f"{decoy}\n" for n, (_, decoy) in enumerate(LITERALS.values())},
    **{
        f"old/quota-{n}.md": f"# Quota\n\nQuota rule {n}, on quota. #deprecated\n"
        for n in range(60)
    },
    "limits.md": "# Limits\n\nAmong many other things that matter here is a quota. #current\n",
    "boxes/Harbor (Easy).md": f"""# Harbor

Tags: #sqli #linux

## Recon

Scan every port for versions.

{fence("nmap -sV -p- 10.10.10.5", "sudo nmap -sU 10.10.10.5", "cat hosts.json | jq .name")}
## Foothold

The login form leaked credentials. ![form](form.png)

{fence("which python3", "who", "sqlmap -u http://harbor.htb/login --batch")}
## Notes

First notes, on the lighthouse.

## Notes

Second notes, on the breakwater.
""",
    "boxes/Citadel (Hard).md": f"""# Citadel

Tags: #sqli #windows #kerberoasting

## Roasting

Kerberoasting gave one ticket, which we cracked at the Café Zürich.

{fence("nxc smb dc.citadel.htb --shares")}
## Certificates

Relay to the web enrolment endpoint for ESC8.

{fence("certipy relay -target ca.citadel.htb")}
## Aftermath

What was that? That was the command that I used, and what I used it for.

{fence("echo what was that command I used for")}
## Questions

Which account was roastable?
""",
    "challenges/Vaulted (pwn).md": "# Vaulted\n\n## Exploit\n\nOverflow the buffer.\n\n```python\n"
    + "from pwn import remote\nimport requests\n"
    + "".join(f"step_{n} = remote('target', {n})\n" for n in range(30))
    + "```\n",
    "a/README.md": "Boilerplate about licences.\n",
    "b/README.md": "Boilerplate about  licences.\n",
    "backup.md": "# 备份\n\n数据库每天备份一次\n",
    "Migrating the Aviary.md": "Nothing in this text repeats its name.\n",
    "long.md": "# Long\n\n"
    + "".join(f"Line {n} is filler of an unremarkable kind.\n" for n in range(400))
    + "\nAt last the albatross appears.\n\n"
    + fence("tcpdump -i eth0"),
    "many.md": "# Many\n\n"
    + fence(*(f"curl http://site/{n} {'-v ' * (n % 3)}" for n in range(300))),
    "huge.md": "# Huge\n\n" + fence(f"openssl enc -in {'payload ' * 400}", "openssl version"),
    "hostile.md": "# Red \x1b[31m\n\n" + fence("printf 'klaxon \x1b]52;c;b3duZWQ=\x1b\\'"),
}
HISTORY = ": 1700000000:0;rsync -a photos/ backup/\n"
