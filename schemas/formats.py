"""The formats of notes that can be indexed, by suffix.

This table stands apart from the readers in `pipeline/parse/formats/`, so that the scanner, the
search and the writing tools can use it without loading any parser.
"""

from typing import NamedTuple


class Format(NamedTuple):
    suffixes: tuple[str, ...]  # in lower case
    module: str = ""  # the one that renders it; with none, its text is taken as it is
    default: bool = True  # false if a source has to ask for it
    has_lines: bool = True  # false if a place in it is a heading, which names a node or a cell
    verbatim: bool = False  # its text is one block of code, labelled with the format's name

    @property
    def name(self) -> str:
        """What `--include` calls it."""
        return self.suffixes[0][1:]


MARKDOWN = Format((".md", ".markdown", ".mdx", ".qmd", ".rmd"))
FORMATS = (
    MARKDOWN,
    Format((".org",), "org"),
    Format((".cheat",), "navi"),
    Format((".ipynb",), "jupyter", has_lines=False),
    Format((".cast",), "asciinema", has_lines=False),
    Format((".ctd", ".ctb", ".ctz", ".ctx"), "cherrytree", has_lines=False),
    # These wait to be asked for, since a `creds.txt` holds secrets that no rule can see.
    Format((".txt",), default=False),
    Format((".html", ".htm"), "html", default=False, has_lines=False),
    Format((".log",), "log", default=False, verbatim=True),
    Format((".sh", ".bash", ".zsh"), default=False, verbatim=True),
    *(
        Format((suffix,), default=False, verbatim=True)
        for suffix in (".ps1", ".bat", ".py", ".rb", ".pl")
    ),
)
IGNORED = "ignored"  # names, in a source's `include`, the files that git and the like ignore
ON_REQUEST = (*(each.name for each in FORMATS if not each.default), IGNORED)

_BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes}


def suffix_of(path: str) -> str:
    """Return a file's suffix in lower case, or "". `typescript` is what `script` calls its log."""
    name = path.rpartition("/")[2]
    _, dot, suffix = name.rpartition(".")
    return f".{suffix.lower()}" if dot else ".log" if name == "typescript" else ""


def format_of(path: str) -> Format | None:
    return _BY_SUFFIX.get(suffix_of(path))


def is_read_by_default(path: str) -> bool:
    return bool((found := format_of(path)) and found.default)


def has_lines(path: str) -> bool:
    """Whether a line of a document's text is that line of its file."""
    return (format_of(path) or MARKDOWN).has_lines


def place_in(path: str, line: int, section: str | None) -> str:
    """Return what follows a file's name to say where in it: its line, or its node or cell."""
    return f":{line}" if has_lines(path) else f" > {section}" if section else ""


def code_label(path: str) -> str:
    """Return the label of a file that is all code, or "" if its text is Markdown."""
    return found.name if (found := format_of(path)) and found.verbatim else ""
