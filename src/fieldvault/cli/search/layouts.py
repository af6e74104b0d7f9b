"""Each kind of result as text, in Command Vault's layout with a `Path:` line added."""

from fieldvault.cli.search.screen import NOTHING_FOUND, Screen
from fieldvault.serve.search.paging import Record

_PURPOSE_CHARS = 100
_TOOLS_NAMED = 10


def _source(file: str, section: str | None) -> str:
    return f"{file} [{section}]" if section else file


def _purpose(screen: Screen, purpose: str | None) -> None:
    if purpose:
        more = "..." if len(purpose) > _PURPOSE_CHARS else ""
        screen.field("Purpose", purpose[:_PURPOSE_CHARS] + more, marked=True)


def command(screen: Screen, record: Record) -> None:
    screen.rule()
    screen.field("Tool", record["tool"] or "unknown")
    screen.field("Source", _source(record["source"]["file"], record["source"]["section"]))
    screen.place(record["path"], record["line"])
    _purpose(screen, record["purpose"])
    screen.line()
    screen.text(record["raw_command"], indent="  ")
    if record["template"] != record["raw_command"]:
        screen.line()
        screen.field("  Template", record["template"].replace("\n", "\n  "))


def script_preview(screen: Screen, record: Record) -> None:
    screen.rule()
    screen.line(f"[ID: {record['id']}] Language: {record['language']}")
    screen.field("Libraries", ", ".join(record["libraries"]) or "none")
    screen.field("Source", record["source"]["file"])
    screen.place(record["path"], record["line"])
    _purpose(screen, record["purpose"])
    screen.line("\nPreview:")
    screen.text(record["code_preview"])


def whole_script(screen: Screen, script: Record) -> None:
    screen.line(f"# {_source(script['source']['file'], script['section'])}")
    screen.line(f"# Language: {script['language']}  Libraries: {', '.join(script['libraries'])}")
    screen.field("# Purpose", script["purpose"])
    screen.line(f"\n{script['code']}")


def suggestion(screen: Screen, record: Record) -> None:
    screen.rule()
    screen.field("Tool", record["tool"])
    _purpose(screen, record["explanation"])
    screen.field("Template", record["template"])
    screen.line("Examples:")
    for example in record["examples"]:
        screen.text(f"$ {example}", indent="  ")


def prose(screen: Screen, record: Record, shown: str) -> None:
    screen.rule()
    screen.field("Source", _source(record["source"]["filename"], record["section"]))
    screen.place(record["path"], record["line"])
    screen.line()
    screen.text(shown, indent="  ")


def knowledge(screen: Screen, page: Record) -> None:
    screen.field("Match mode", page["match_mode"])
    screen.field("Unmatched query terms", ", ".join(page["unmatched_query_terms"]))
    screen.field("Unmatched required terms", ", ".join(page["unmatched_required_terms"]))
    screen.line(page["notice"])
    for hit in page["results"]:
        screen.line()
        screen.field("Reference", hit["reference"])
        if hit["kind"] == "reference":
            screen.line(hit["notice"])
        else:
            screen.field("Source", _source(hit["source"]["filename"], hit["section"]))
        if "path" in hit:
            screen.place(hit["path"], hit["line"])
        screen.text(hit.get("content") or hit.get("preview", ""))
    if not page["results"]:
        screen.line(NOTHING_FOUND)
    screen.field("\nNext cursor", page["next_cursor"])


def context(screen: Screen, page: Record) -> None:
    from fieldvault.serve.history.runs import described

    source = page["source"]
    screen.field("Reference", page["reference"])
    screen.field("Source", _source(source["filename"], source["section"]))
    if "path" in source:
        screen.place(source["path"], source["line_start"])
    screen.field("Source status", page["source_status"])
    screen.field("Offset", page["offset"])
    screen.field("Run", described(page["run"]) if "run" in page else None)
    runs(screen, "Before", page.get("before"))
    screen.line(f"\n{page['content']}")
    runs(screen, "After", page.get("after"))
    if page["truncated"]:
        screen.field("\nNext offset", f"{page['next_offset']} (pass it as --offset to read on)")


def runs(screen: Screen, heading: str, listed: list[Record] | None) -> None:
    from fieldvault.serve.history.runs import described

    if listed:
        screen.line(f"\n{heading}:")
    for run in listed or ():
        command, facts = run["command"].replace("\n", " ↵ "), described(run)
        screen.line(f"  {command}  # {facts}" if facts else f"  {command}")


def related(screen: Screen, groups: list[Record]) -> None:
    for group in groups:
        screen.field("Technique", f"{group['technique']} ({group['type']})")
        screen.line(f"Found in {group['writeup_count']} writeup(s):")
        for writeup in group["writeups"]:
            difficulty = f" ({writeup['difficulty']})" if writeup["difficulty"] else ""
            screen.line(f"\n  {writeup['filename']}{difficulty}")
            screen.field("    Tools", ", ".join(writeup["tools"][:_TOOLS_NAMED]))
            screen.field("    Tags", " ".join(f"#{tag}" for tag in writeup["tags"]))
