"""Programs in code blocks: their language, where no label gives it, and their libraries."""

import re
from typing import NamedTuple

MAX_SNIFFED_CHARACTERS = 1500


class Language(NamedTuple):
    labels: str  # of fences and of `#!` lines, besides its name
    signs: str = ""  # lines that only this language has
    imports: str = ""  # captures a library
    standard: str = ""  # libraries too common to say anything about a script


_C_INCLUDE = r"""#include ?[<"]([\w-]+)"""
_C_STANDARD = "stdio stdlib string unistd stdint stdbool errno sys iostream vector"
_JS_IMPORT = (
    r"""(?:[^\n]{0,200}(?:require\(|\bfrom )|import )['"](?:node:)?((?:@[\w.-]+/)?\w[\w.-]*)"""
)

LANGUAGES = {
    "python": Language(
        "py py3 python2 python3",
        r"import [\w.]+(?:(?: as |, ?)[\w.]+)*$|from [\w.]+ import |def \w+\(.*:$"
        r"|class \w+(?:\(.*\))?:$|if __name__|print\(.*\)$|for [\w, ]+ in .*:$|with open\(",
        r"from (\w+)[\w.]* import|import (\w[\w., ]*)",
        "os sys re json time struct __future__",
    ),
    "php": Language("", r"<\?php"),
    "cpp": Language(
        "c++ cc cxx", r"#include ?<\w+>|using namespace |std::", _C_INCLUDE, _C_STANDARD
    ),
    "c": Language("h", r"#include ?[<\"]|(?:int|void) \w+ ?\(.*\)", _C_INCLUDE, _C_STANDARD),
    "csharp": Language(
        "cs c#", r"using System|namespace [\w.]+|Console\.", r"using ([\w.]+);", "System"
    ),
    "java": Language(
        "", r"import [\w.*]+;|public (?:class|static) |System\.out", r"import (\w+\.\w+)"
    ),
    "go": Language(
        "golang",
        r"package \w+$|func [\w(]|import [(\"]",
        r"""(?:import )?(?:\w+ )?"([\w./-]+)"$""",
        "fmt os",
    ),
    "rust": Language(
        "rs", r"use \w+::|(?:pub )?fn \w+|let mut ", r"use (\w+)::", "std crate super"
    ),
    "javascript": Language(
        "js jsx mjs node nodejs",
        r"(?:const|let|var) [\w{}, ]+ ?= ?|(?:async )?function ?\w* ?\(|console\.log\("
        r"|import .* from ['\"]|Java\.perform|Interceptor\.attach",
        _JS_IMPORT,
    ),
    "typescript": Language("ts tsx", imports=_JS_IMPORT),
    "ruby": Language("rb", r"require ['\"]|puts |def \w+[^:]*$", r"""require ['"]([\w-]+)"""),
    "perl": Language("pl", r"use (?:strict|warnings);|my [$@%]", r"use ([A-Z][\w:]*)"),
    "powershell": Language(
        "ps ps1 pwsh posh",
        r"(?i:function \w+-\w+|param ?\(|\[CmdletBinding)",
        r"(?i:Import-Module) (?:\S*[\\/])?([\w-]+)",
    ),
    "bash": Language("sh zsh ksh dash ash fish shell shellscript"),
    "batch": Language("bat cmd dos dosbatch", r"(?i:@echo off)"),
    "solidity": Language("sol", r"pragma solidity|contract \w+", r"""import .*?['"](@?[\w-]+)"""),
    "lua": Language("", imports=r"""(?:local \w+ = )?require ?\(?['"]([\w-]+)"""),
    "kotlin": Language("kt", imports=r"import (\w+\.\w+)"),
    "swift": Language("", imports=r"import (\w+)"),
    "assembly": Language("asm nasm x86asm"),
    "vba": Language("vb vbs vbscript", r"(?:End )?Sub\b|Dim \w+"),
    **dict.fromkeys(("dart", "elixir", "erlang", "groovy", "haskell", "r", "scala"), Language("")),
}
_BY_LABEL = {
    label: name
    for name, language in LANGUAGES.items()
    for label in (name, *language.labels.split())
}
_SIGNS = re.compile(
    r"\n[ \t]*+(?:"
    + "|".join(f"(?P<{name}>{entry.signs})" for name, entry in LANGUAGES.items() if entry.signs)
    + ")",
    re.MULTILINE,
)
_SHEBANG = re.compile(r"\s*+#! ?\S*/(?:env (?:-S )?)?([a-z]+)")
_LEADING_COMMENTS = re.compile(r"(?:\s*+(?:#(?!include)|//|/?\*).*+)*+\s*+")
_ASSIGNMENT = re.compile(r"[\w$.]+ ?= ?\S")
_FRIDA = re.compile(r"Java\.(?:perform|use)\b|Interceptor\.(?:attach|replace)\b|ObjC\.classes")


def labelled_language(label: str) -> str | None:
    return _BY_LABEL.get(label.removeprefix("language-"))


def evident_language(code: str) -> str | None:
    """Tell the language by a `#!` line, or by two lines that only one language has."""
    head = code[:MAX_SNIFFED_CHARACTERS]
    if shebang := _SHEBANG.match(head):
        return _BY_LABEL.get(shebang[1])
    head = _LEADING_COMMENTS.sub("", head, count=1)
    opening = _SIGNS.match(f"\n{head}")
    if opening and (opening.lastgroup in ("php", "batch") or _FRIDA.match(head)):
        return opening.lastgroup
    if not opening and not _ASSIGNMENT.match(head):
        return None
    votes = [str(sign.lastgroup) for sign in _SIGNS.finditer(f"\n{head}")]
    if "cpp" in votes:
        votes = ["cpp" if vote == "c" else vote for vote in votes]
    language = max(votes, key=votes.count, default=None)
    return language if language and votes.count(language) > 1 else None


def libraries_of(code: str, language: str) -> list[str]:
    entry = LANGUAGES[language]
    names = ["frida"] if language in ("javascript", "typescript") and _FRIDA.search(code) else []
    if entry.imports:
        for found in re.finditer(rf"^[ \t]*+(?:{entry.imports})", code, re.MULTILINE):
            name = found[found.lastindex or 0]
            names += re.findall(r"(?:^|,) *(\w+)", name) if language == "python" else [name]
    return sorted(set(names) - set(entry.standard.split()))
