"""Secrets known by their name: variables, options, keys of a file and labels in prose."""

import re

from fieldvault.guard.detect.findings import Span
from fieldvault.guard.detect.haystack import Haystack, Reading, regex
from fieldvault.guard.detect.names import is_harmless
from fieldvault.guard.detect.values import (
    TESTS,
    is_argument,
    is_expression,
    is_literal,
    is_password,
)
from fieldvault.guard.detect.words import arguments, unquoted

MAX_NAME_LENGTH = 80
MAX_VALUE_LENGTH = 32_768
MAX_REREAD = 256  # how much of a refused value is searched for other names

_NAME_END = (
    r"(?:[_.-]?(?:\d\d?|value|hash|b64|base64|hex|str|prod|dev|test|live|old|new|admin))?"
    r"""(?:\[\d{0,4}+\])?(?= |[\\"'`*\]]{0,8}+ {0,80}+[:=])"""
)
_NAME_CHARACTERS = b"abcdefghijklmnopqrstuvwxyz0123456789_.-"
# A bare value ends at the next field of a query, a connection string or a web page.
_ASSIGNMENT = regex(
    r"""(?x)[\\"'`*\]]*+
        (?P<sign> [ \t]*+ (?: :[ ]?(?:&?str|[Ss]tring)[ ]?= | := | => | (?:::|(?<=[ ])<-)(?=[ ])
                            | =(?![=~]) | :(?!:|//) )
                  (?:\*\*(?=[ ]))? [ \t]*+ )
        (?: (?:!!\w++|&[a-z_]\w*+)[ ](?=\S) | (?P<tag>![A-Za-z_]++[ ](?=\S)) )?
        (?: [bru@$N]?(?P<quote>\\?["']|`{1,3}+|\*\*(?=\w))(?![,;)\]}]*+(?:\s|\Z))
              (?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\\\n])|''(?=\w))*+)(?P=quote)
          | (?P<bare> <[\w -]{1,60}+> | \[[A-Za-z -]{1,60}+\](?!\w)
              | (?: [^\s"'`\\&;,<|] | \\[^nr"'\s] | <(?!/|br) | \|(?!\|)
                  | [&;,](?![A-Za-z_][\w.\[\]-]{0,40}+=|(?<=&)(?:&|amp;)|User[ ]I) )++ ) )"""
)
_OPTION = regex(r"\w --?\w+[ =]\S+ $")
_LAST_ARGUMENT = regex(r"([A-Za-z_][A-Za-z_.]*+)[)\]}]++(?:[.:,;\[(]|\Z)")
_LINE_ENDS = regex(r"[ \t]*+(?:[\r\n]|\Z|#[ ])")
_SENTENCE = regex(
    r"(?i)^[ ,+.)]|[ :.?(+=]$|^(?-i:[^\W\da-z][^\W\dA-Z]*+)(?: [^\W\d]++){1,2}$"
    r"|\b(?:pass(?:word|phrase)s?|enter|must|please|invalid|the|is|not)\b"
)
_VOCABULARY = regex(
    r"(?i)str|string|bytes|text|int|bool|boolean|any|char|varchar|required|optional|hidden|set"
    r"|secretstr|enabled|disabled|correct|incorrect|invalid|wrong|failed|sorry|error|ok|found"
    r"|requis|requerid[ao]|erforderlich|obligatoire|obligatori[ao]|obrigat.ri[ao]|verplicht"
    r"|unchanged|changed|expired|missing|unset|forgotten|input|prompt|ask|same|default|write|read|files|compat|secret"
    r"|(?-i:[a-z]+(?:Pass|Pwd|Secret|Token|Key)\w*|(?:pass|pwd|secret|token)[a-z]*[A-Z]\w*)"
)


class AssignmentReader:
    """Reads the value given to a name that ends in one of `names` and is not one of `unless`."""

    lines = 1

    def __init__(self, names: list[str], accept: str = "literal", unless: str = "") -> None:
        self._unless = unless
        self._accepts = TESTS[accept]
        self.triggers = [name + _NAME_END if name.isascii() else name for name in names]

    def read(self, haystack: Haystack, start: int, end: int) -> Reading:
        text, name_end = haystack.text, end
        before = haystack.lowered[max(0, end - MAX_NAME_LENGTH) : end]
        name = text[end - len(before) + len(before.rstrip(_NAME_CHARACTERS)) : end]
        if assignment := _ASSIGNMENT.match(text, end, end + MAX_VALUE_LENGTH):
            span = _assigned(text, name, assignment)
            end = max(end, assignment.end() - MAX_REREAD)
        else:
            span = _argument(text, name, end)
        if not span or not self._accepts(haystack.value(*span)):
            return (), end
        if is_harmless(text, name_end) or (self._unless and re.search(self._unless, name)):
            return (), end
        return [span], span[1]


def _argument(text: str, name: str, position: int) -> Span | None:
    """The word after an option such as `--db-password`."""
    if not name.startswith("-") or not (word := next(arguments(text, position), None)):
        return None
    start, end = span = unquoted(text, *word)
    value = text[start:end]
    if span != word:
        return span
    if not is_argument(value) or value.startswith(("-", "=", ":")):
        return None
    if is_password(value):
        return span
    # A plain word is the value only among other options, and not in a sentence or a tool's help.
    is_word = value.islower() and len(value) > 3 and not _VOCABULARY.fullmatch(value)
    if not is_word or start != position + 1:
        return None
    following = next(arguments(text, end), None)
    earlier = text[max(0, position - 200) : position - len(name)].rpartition("\n")[2]
    return span if not following or text[following[0]] == "-" or _OPTION.search(earlier) else None


def _assigned(text: str, name: str, assignment: re.Match[str]) -> Span | None:
    sign = assignment["sign"]
    name_start = assignment.start() - len(name)
    lead = text[name_start - 1] if name_start else "\n"
    if assignment["tag"]:
        return None  # YAML's `!secret name` and `!Ref name` say where the value is
    if sign == "= ":
        return None  # `PASSWORD= command` assigns nothing
    if sign == ":" and lead == "/" and text[assignment.start()] == ":":
        return None  # conf/password:root, as grep prints it
    if sign == ":" and lead + name == ":secret":
        return None  # a part of an ARN
    if sign == "=" and assignment["quote"] == "`":
        return None  # a command's output
    if assignment["quote"]:
        value = assignment["quoted"]
        is_text = " " in value and _SENTENCE.search(value) and not name.isupper()
        is_joined = value.startswith(("+", ".$", ",", "&", ";")) and value.endswith(("+", ".", "="))
        is_label = value.lower() == name.lower()
        return None if is_text or is_joined or is_label else assignment.span("quoted")
    value = _trimmed(assignment["bare"], in_prose=sign != "=")
    start = assignment.start("bare")
    if sign == ":" and lead == "{" and value.startswith(("-", "=", "?")):  # ${NAME:-default}
        start, value = start + 1, value[1:] if value[0] != "?" else ""
    end = start + len(value)
    if name.lower() == "pass" and value.isdigit() and len(value) < 6:
        return None  # a count of tests
    if is_password(value) or _is_plain_setting(name, sign, value, lead, text[end : end + 80]):
        return start, end
    return None


def _is_plain_setting(name: str, sign: str, value: str, lead: str, rest: str) -> bool:
    """Whether a value that could be a word or a variable stands where neither would."""
    if len(value) < 3 or not is_literal(value) or any(bracket in value for bracket in "([{"):
        return False
    if sign == "=" and (name.isupper() or name.startswith("-") or lead in "?&;"):
        return not rest.startswith((",", ")"))
    if _VOCABULARY.fullmatch(value) or not _LINE_ENDS.match(rest) or not value[-1].isalnum():
        return False
    if sign.strip(" \t*") in (":", "::"):
        return name.isupper() or not is_expression(value)
    return (sign == "=" or lead == "\n") and not is_expression(value)


def _trimmed(value: str, *, in_prose: bool) -> str:
    """A bare value without the punctuation that follows it."""
    if last_argument := _LAST_ARGUMENT.match(value):
        return last_argument[1]
    value = value.rstrip(",;.:" if in_prose else ",;&")
    for opening, closing in ("{}", "[]", "()"):
        if opening not in value:
            value = value.rstrip(closing)
    return value
