"""What the parse tree says about one place in a command.

The parser counts in bytes, so a `source` here has one character for each byte.
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import PurePath
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser


class Quoting(NamedTuple):
    inert: re.Pattern[str]  # text that means itself here
    template: str  # `%s` is a variable's expansion, which must be one piece of text


BARE = Quoting(re.compile(r"(?!#)[\w@%+=:,./^!#-]+"), '"%s"')
PATTERN = Quoting(re.compile(r"[\w-]+"), '"%s"')
SINGLE = Quoting(re.compile(r"[^']+"), "'\"%s\"'")
ANSI_C = Quoting(re.compile(r"[^'\\]+"), "'\"%s\"$'")
DOUBLE = Quoting(re.compile(r'[^"$`\\]+'), "%s")
HEREDOC = Quoting(re.compile(r"[^$`\\\t]+"), "%s")
QUOTED_HEREDOC = Quoting(re.compile(r"[^\t]+"), "%s")
COMMENT = Quoting(re.compile(r"[^\n]+"), "")

_OPEN_ESCAPE = re.compile(r"\\(?:x[0-9a-fA-F]?|[0-7]{1,2}|[uU][0-9a-fA-F]{0,7}|c)\Z")
_PLAIN_DELIMITER = re.compile(r"\\?[\w.-]+|(['\"])[\w.-]+\1")
_BARE_WORDS = ("word", "extglob_pattern", "regex")
_PLAIN = {
    *("program", "list", "pipeline", "command", "command_name", "&&", "||", ";", "|"),
    *("word", "number", "raw_string", "string", "string_content", '"', "concatenation"),
}


def as_source(text: str) -> str:
    return text.encode(errors="surrogatepass").decode("latin-1")


def as_text(source: str) -> str:
    return source.encode("latin-1").decode(errors="surrogatepass")


def parse(source: str) -> Node:
    return _parser().parse(source.encode("latin-1")).root_node


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


def quoting_at(source: str, node: Node, start: int) -> Quoting | None:
    """Return how the word at `start` in `node` is quoted, or None if no look-up fits there."""
    if node.type == "comment":
        return COMMENT
    around = {ancestor.type for ancestor in _ancestors(node)}
    substitutions = (_source(a) for a in _ancestors(node) if a.type == "command_substitution")
    if any(each.lstrip().startswith("`") and "\\" in each for each in substitutions):
        return None  # inside backticks, a backslash is read twice
    if node.type == "raw_string":
        return SINGLE._replace(inert=PATTERN.inert) if "expansion" in around else SINGLE
    if node.type == "heredoc_body" and re.search(r"['\"\\]", written := _source(delimiter(node))):
        return QUOTED_HEREDOC if _PLAIN_DELIMITER.fullmatch(written) else None
    if _follows_backslash(source, start) or source.endswith("$", 0, start):
        return None
    before = source[node.start_byte : start]
    if node.type == "ansi_c_string":
        return None if _OPEN_ESCAPE.search(before[-10:]) or "expansion" in around else ANSI_C
    if node.type == "string_content":
        return DOUBLE
    if node.type in ("heredoc_body", "heredoc_content"):
        body = next(a for a in _ancestors(node) if a.type == "heredoc_body")
        # The parser leaves backticks in a here-document unread, and some substitutions too.
        ticks = _unescaped(source[body.start_byte : start]).count("`")
        return None if ticks % 2 or re.search(r"\$[({\[]", _unescaped(before)) else HEREDOC
    if node.type not in _BARE_WORDS or around & {"arithmetic_expansion", "subscript"}:
        return None
    word = node.parent if node.parent and node.parent.type == "concatenation" else node
    if re.search(r"(?:\A|[=:])~[^/]*\Z", source[word.start_byte : start]):
        return None
    is_plain = node.type == "word" and "{" not in _source(word)
    return BARE if is_plain and not around & {"expansion", "command_name"} else PATTERN


def program_name(word: str) -> str:
    return PurePath(word.strip("'\"")).name.removesuffix(".exe")


def command_words(node: Node) -> tuple[list[str], int]:
    """Return the words of the command around `node`, and the index of the one that holds it."""
    holder = next((a for a in _ancestors(node) if a.type.endswith(("command", "redirect"))), None)
    name = holder and holder.child_by_field_name("name")
    if not holder or not name:
        return [], 0
    arguments = holder.children_by_field_name("argument")
    position = sum(word.start_byte <= node.start_byte for word in arguments)
    return [program_name(_source(name)), *map(_source, arguments)], position


def commands(root: Node) -> Iterator[list[Node]]:
    """Yield the words of each simple command under `root`, without assignments or redirections."""
    for node in _descendants(root):
        if node.type == "command" and (name := node.child_by_field_name("name")):
            # After a redirection, the parser takes further arguments for more of its targets.
            redirects = node.parent.children_by_field_name("redirect") if node.parent else []
            later = [word for each in redirects for word in _words_after(each)]
            yield [name, *node.children_by_field_name("argument"), *later]


def _words_after(redirect: Node) -> list[Node]:
    fields = redirect.children_by_field_name
    return [*fields("destination")[1:], *fields("argument")]


def is_plain(node: Node) -> bool:
    """Whether `node` holds nothing but literal words, in commands, pipelines and lists."""
    return all(each.type in _PLAIN for each in _descendants(node))


def never_runs(node: Node) -> bool:
    """Whether `node` is in the command after `true ||`."""
    lists = (each for each in _ancestors(node) if each.type == "list")
    return any([_source(child) for child in each.children[:2]] == ["true", "||"] for each in lists)


def text_of(node: Node) -> str:
    return as_text(_source(node))


def _descendants(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


def delimiter(node: Node) -> Node:
    """Return the word that opens the here-document around `node`."""
    redirect = next(a for a in _ancestors(node) if a.type == "heredoc_redirect")
    return next(child for child in redirect.children if child.type == "heredoc_start")


def last_line(node: Node) -> str:
    """The line that ends the here-document that `node` is in."""
    return _source(delimiter(node)).strip("\\'\"")


def _unescaped(source: str) -> str:
    return re.sub(r"(?s)\\.", " ", source)


def _follows_backslash(source: str, end: int) -> bool:
    start = end
    while start and source[start - 1] == "\\":
        start -= 1
    return (end - start) % 2 == 1


def _ancestors(node: Node | None) -> Iterator[Node]:
    while node:
        yield node
        node = node.parent


def _source(node: Node) -> str:
    return (node.text or b"").decode("latin-1")
