"""What kind of writeup a note is, from its path, its name and its tags."""

import re
from pathlib import PurePosixPath

from fieldvault.core.text import spelling_key
from fieldvault.pipeline.parse.tables import Tables
from fieldvault.schemas.records import Document, Reading

_CHALLENGE_TYPE = re.compile(
    "blockchain|crypto|forensics|hardware|misc|mobile|osint|pwn|reversing|web"
)
_LAB_TAGS = {"ctf", "htb", "hackthebox", "thm", "tryhackme", "vulnhub", "vulnlab", "writeup"}
_LAB_SIGNS = (
    "{FLAG_REDACTED}",
    "user.txt",
    "root.txt",
    ".htb",
    ".thm",
    "tryhackme.",
    "hackthebox.",
)
_LEVEL = r"(very ?easy|easy|medium|hard|insane)"


def writeup_type(path: str, tags: list[str], reading: Reading) -> tuple[str, str | None]:
    """Return the type and the challenge type. A folder wins over tags, and tags over the name."""
    folders = _folders(path, reading.type_folder)
    suffix = _name_suffix(path).lower()
    if "boxes" in folders:
        return "box", None
    if "challenges" in folders:
        return "challenge", suffix.replace(" - ", "_").replace(" ", "_") or "misc"
    if "sherlocks" in folders:
        return "sherlock", "dfir"
    if reading.mode == "unified":
        lowered = {tag.lower() for tag in tags}
        if "sherlock" in lowered:
            return "sherlock", "dfir"
        if "challenge" in lowered:
            return "challenge", min(filter(_CHALLENGE_TYPE.fullmatch, lowered), default="misc")
        if suffix in ("sherlock", "dfir", "forensics"):
            return "sherlock", "dfir"
        if suffix in ("challenge", "ctf"):
            return "challenge", "misc"
        if _CHALLENGE_TYPE.fullmatch(suffix):
            return "challenge", suffix
    return "box", None


def is_lab_writeup(document: Document) -> bool:
    """Whether anything makes a note a lab's writeup, for its type is `box` even if nothing does."""
    return bool(
        document.writeup_type != "box"
        or "boxes" in _folders(document.path, document.type_folder)
        or document.difficulty
        or len(document.techniques) > 1
        or _LAB_TAGS.intersection(map(spelling_key, document.tags))
        or any(sign in document.text for sign in _LAB_SIGNS)
    )


def difficulty(path: str, title: str, declared: str | None, reading: Reading) -> str | None:
    for place in (PurePosixPath(path).name, title, f"({declared})"):
        if found := re.search(rf"\({_LEVEL}\)", place.lower()):
            return found[1].replace(" ", "").capitalize().replace("Veryeasy", "VeryEasy")
    if "sherlocks" in _folders(path, reading.type_folder):
        return _name_suffix(path) or None
    return None


def techniques(tags: list[str], tables: Tables) -> list[str]:
    """Return the techniques that the tags name, whole or by a part as in `ad/kerberoasting`."""
    spellings = (spelling_key(part) for tag in tags for part in (tag, *tag.split("/")))
    return list(dict.fromkeys(filter(None, map(tables.spellings.get, spellings))))


def _folders(path: str, type_folder: str) -> set[str]:
    return {type_folder, *path.lower().split("/")[:-1]}


def _name_suffix(path: str) -> str:
    found = re.search(r"\(([^()]+)\)$", PurePosixPath(path).stem)
    return found[1].strip() if found else ""
