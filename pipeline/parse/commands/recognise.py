"""Whether a line with no prompt is a command, or is output or prose."""

import re
from enum import IntEnum

from fieldvault.core.shell.programs import WRAPPERS
from fieldvault.pipeline.parse.tables import Tables

MAX_JUDGED_CHARACTERS = 500
FEW_ARGUMENTS = 5  # more plain words than this read as a sentence


class Confidence(IntEnum):
    NO = 0
    POSSIBLE = 1  # nothing speaks for it or against it
    LIKELY = 2  # a known tool with plain words, or an unknown one with a flag somewhere
    CERTAIN = 3  # it has the flags or the syntax that only commands have


# What is quoted, a placeholder or a comment says nothing about the line.
_OPAQUE = re.compile(
    r"""'(?<!\w')[^']*+(?:'|$)|"[^"]*+(?:"|$)|\{\{[^{}]*+\}\}|<[\w -]++>|#(?<=\s#)(?P<comment>.*)"""
)
_ASSIGNMENTS = re.compile(r"(?:[A-Za-z_]\w*+=\S*+(?: +|$))++")
_CAPTURE = re.compile(r"""[A-Za-z_]\w*+="?(?:\$\(|`)[a-z./]""")
_COMPOUND = re.compile(
    r"for (?:\w+ in .*(?:; *do\b|[^:]$)|\(\(|/[A-Za-z] |%%?\w in )|while (?:true|read|IFS)\b"
    r"|(?:while|until|if) (?:\[|! |.*; *(?:do|then)\b)|case \S+ in$|[\w-]+ ?\(\) ?\{(?:$| [a-z])"
)
_POWERSHELL = re.compile(
    r"(?:\$[\w:]+ ?= ?)?\(*(?:Add|Clear|Compress|Connect|Convert(?:To|From)?|Copy|Disable|Enable"
    r"|Enter|Expand|Export|Find|Format|Get|Import|Install|Invoke|Move|New|Out|Register|Remove"
    r"|Rename|Resolve|Restart|Select|Set|Start|Stop|Test|Uninstall|Update|Write)-[A-Z]\w+"
    r"(?![\w.:-]| +:| \(\w+ \w)|(?i:iex) ?\(|\[[A-Z][\w.]+\]::\w"
)
_PROGRAM = re.compile(r"(?:[\w.~$%:{}-]*+[/\\])*+[A-Za-z0-9_][\w.+-]*+(?<![.-])")
_FLAG = re.compile(r" --?[A-Za-z][\w-]*+(?![>)])| -\d\b")
_SWITCH = re.compile(r" /[A-Za-z][\w-]*+(?![^ :])")  # a flag, on Windows
_OPERATOR = re.compile(r"\| ?[a-z]| && |\d>[&/]| >>? ?[\w~$]*+[./]|\$\(|<<")
_OPERAND = re.compile(r" \S*(?:[/\\=@$*~]|\w\.\w)| \.\.?(?: |$)| Q\b")
_PROSE_WORD = re.compile(
    r"(?<!\S)(?:the|an|is|are|was|were|be|been|has|have|had|to|of|and|or|that|this|it|its|we|you"
    r"|your|our|I|can|will|not|with|for|from|by|as|at|in|on|into|but|so|if|then|using|which"
    r"|el|la|los|las|de|que|para|con|una|por|es|y|en)(?!\S)"
)
_OUTPUT_START = re.compile(
    r"""\S++(?:[ ]{3,}+[A-Z][a-z]++[ ] | [ ]++(?:\d++/tcp|\d++[ ]{2,}+\d))  # columns
    | [\w-]++\.[\w.]++[ ]{2,}+\w | [0-9a-f]{32,}+[ ] | [A-Z]++[ ][A-Z]{2,}+:  # files, sums, titles
    | total[ ]\d | /\S+:/ | HK[A-Z_]++\\ | [A-Z]++[ ]\S++[ ]HTTP/          # listings, requests
    | \S+(?:[ ](?![A-Za-z]:)\w+)?:[ ] | (?!su[ ])\S++[ ]++-[ ][a-z]        # messages
    | \S++[ ]++(?:[=:(]|ALL|\{$) | echo[ ](?:-n[ ])?[Q$]\S*;$              # settings, programs
    | shellcheck[ ]\w++= | diff[ ]--git
    | export[ ](?:const|let|var|default|async|function|class|type|interface|[{*])(?!\S)
    """,
    re.VERBOSE,
)
# Columns, arrows and usage. Each choice begins with a literal, which the engine can skip to.
_OUTPUT_SIGN = re.compile(
    r" (?:(?<=\S )  ++\S.*\S {3,}+\S|(?:=>|->|-->) )|\t.*\t|\[(?:option|OPTION|-)"
)
# Versions and the punctuation of sentences, which a command has only by accident.
_SELDOM_TYPED = re.compile(
    r" [=:] |(?<!su) - |^\S+ (?:\[|version \d)|^\S+(?: shell)? v\d+\.\d"
    r"|^(?!sleep)\S+ +\d+(?:\.\d+){1,2}(?![\d.])|[a-z]{2}[.!?,]$|(?<!\S)[a-z]{2,}:$|[a-z], [a-z]+ "
)


def confidence(line: str, tables: Tables) -> Confidence:
    line = line.strip()[:MAX_JUDGED_CHARACTERS]
    bare = _without_opaque(line)
    if _POWERSHELL.match(line) or _COMPOUND.match(line) or _CAPTURE.match(line):
        is_prose = len(_PROSE_WORD.findall(bare)) > 3 and not re.search(r"; *do\b|\$", bare)
        return Confidence.NO if is_prose else Confidence.CERTAIN
    if assignments := _ASSIGNMENTS.match(bare):
        bare = bare[assignments.end() :]
        if not bare:
            return Confidence.NO if re.search(r"\w\(", line) else Confidence.POSSIBLE  # uid=0(root)
    program, _, arguments = bare.partition(" ")
    if not _PROGRAM.fullmatch(program) or _OUTPUT_START.match(bare) or _OUTPUT_SIGN.search(bare):
        return Confidence.NO

    known = is_known(program, tables)
    run_here = program.startswith(("./", ".\\", "../"))
    if not arguments:  # a file's name in a listing looks just the same
        is_tool = known and (run_here or not re.search(r"[./\\A-Z]", program))
        return Confidence.LIKELY if is_tool else Confidence.POSSIBLE
    leads_with_flag = _FLAG.match(bare, len(program))
    if program.isalpha() and program.istitle():  # a sentence, most often
        has_option = leads_with_flag or _SWITCH.match(bare, len(program))
        return Confidence.LIKELY if known and has_option else Confidence.NO

    has_syntax = _FLAG.search(bare) or _OPERATOR.search(bare)
    has_operand = _OPERAND.search(bare)
    prose_words = 0 if program == "echo" else len(_PROSE_WORD.findall(arguments))
    if known or run_here:
        if has_syntax and prose_words <= 1 and not (prose_words and _SELDOM_TYPED.search(bare)):
            return Confidence.CERTAIN
        if prose_words > bool(has_operand) or _PROSE_WORD.match(arguments):
            return Confidence.NO
        if _SELDOM_TYPED.search(bare):
            return Confidence.NO
        if len(arguments.split()) > FEW_ARGUMENTS:
            return Confidence.POSSIBLE
        return Confidence.CERTAIN if has_operand else Confidence.LIKELY
    is_name = tables.catalogue.name_of(program) and (has_syntax or not program[0].isupper())
    if not is_name or prose_words or _PROSE_WORD.match(program) or _SELDOM_TYPED.search(bare):
        return Confidence.NO
    if leads_with_flag or (has_syntax and assignments):
        return Confidence.CERTAIN
    return Confidence.LIKELY if has_syntax else Confidence.POSSIBLE


def is_unmistakable(line: str, tables: Tables) -> bool:
    """Whether a line among prose has a known tool, a flag, an operand and no trace of speech."""
    if (
        not is_known(line.partition(" ")[0], tables)
        or confidence(line, tables) < Confidence.CERTAIN
    ):
        return False
    bare = _without_opaque(line[:MAX_JUDGED_CHARACTERS])
    is_speech = _PROSE_WORD.search(bare) or _SELDOM_TYPED.search(bare) or "`" in bare
    return bool(_FLAG.search(bare) and _OPERAND.search(bare) and not is_speech)


def is_known(word: str, tables: Tables) -> bool:
    """Whether a word names a program, and could not as well start a sentence."""
    name = tables.catalogue.name_of(word)
    return (name in tables.tools and name not in tables.catalogue.words) or name in WRAPPERS


def is_powershell(line: str) -> bool:
    return bool(_POWERSHELL.match(line))


def _without_opaque(line: str) -> str:
    """Replace each quotation or placeholder by the word `Q`, and drop a comment."""
    return _OPAQUE.sub(lambda opaque: "" if opaque.lastgroup else "Q", line).rstrip()
