"""Secrets that stand apart from their label: later in a sentence, below it, or in another field.

Nothing but nearness ties such a value to its label, so it has to show more than an assigned one.
Each place is tried in turn, and the first that holds a secret, or its mask, ends the search.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from fieldvault.guard.detect.findings import MASK_PATTERN, NEAR_LINES, Span
from fieldvault.guard.detect.haystack import Haystack, Reading, regex
from fieldvault.guard.detect.names import is_about_a_secret, is_harmless
from fieldvault.guard.detect.readers.tables import cells_of
from fieldvault.guard.detect.values import TESTS, is_distinct, is_phrase

REACH = 240  # characters on either side of a label that are read as its line
MAX_RECORD_LENGTH = 400
MAX_ITEMS = 200

_WORD_END = r"(?:e?s)?+(?![a-z0-9]{0,20}+[(/])(?!\.[a-z])"
_CELL_EDGE = r"(?:[|│\t]|[,;]\S|\S[ ][ ]++\S)"
# The rest of the name and of its line. The empty groups say which places are worth a look, since
# most labels have no value anywhere.
_LINE = regex(
    rf"""(?x) (?P<plural>(?<=[^sS][sS]))?+ (?P<suffix>(?:[_.-]?[A-Za-z0-9]{{1,30}}+){{1,6}}+)?+
    (?:\\?["'`*\]](?!s\b)){{0,4}}+
    (?: (?=[ \t]*+[:=]) (?(suffix)|(?(plural)|(?!))) (?P<assigned>)
      | (?(suffix)(?!)|(?![ \t]*+[:=])(?=[^\n\d!@#$%^&*+"'`«「{{]*+[^\n])) (?P<sentence>) )?+
    (?: (?=[\w ()/.:#&'-]{{0,40}}?[*`"]*+(?:[|│\t]|[,;]\S|[ ][ ]\S)
          | [\w ()/.:#&'*`"-]{{0,40}}+\r?\n[ \t]*+(?:[-─=+]|[^\n]{{0,80}}?{_CELL_EDGE})
          | [\w`" ,]*+\)\s*+[vV]) (?P<table>) )?+
    (?: (?=[:=]?[ ]?[<>{{,)\]\r\n]|(?<=["'])|[ ]=[ ]\{{|[ ]+\w+=) (?P<record>) )?+
    (?P<rest>[^\n]{{0,{REACH}}}+)"""
)
# A bare value ends at white space, and also at the scripts that are written without any.
_BARE = r"""[^\s"'`«»—→\u3000-\ud7ff\uff00-\uffef]"""
_QUOTED = r"""(?: (?P<quote>\\?["']|`{1,3}+|\*\*?+) (?P<quoted>(?:(?!(?P=quote)).){1,200}+)
                  (?P=quote)(?![A-Za-z0-9])
                | [«「„][ ]?(?P<cited>[^\n»」"]{1,200}?)[ ]?[»」"] )"""
_VALUE = rf"(?:{_QUOTED}|(?P<bare>{_BARE}++))"
_LISTED = regex(rf"(?x)[\[(, \t]*+{_VALUE}")
_FIELD_END = regex(r"</|[,&;]\w+=|[\]}]+[,;]?$")
# Options and redirections; and hashes, whose own rule keeps their scheme.
_NO_VALUE = regex(r"\s|^(?:--?[A-Za-z-]++$|/\w++:|\d?>|HTTP/|\$\w++\$)")

_ASSIGNS = regex(r"[ \t]*+(?::=|=>|::?|=)\**+")
_ODD_WORDS = regex(
    rf"""(?x)(?<![A-Za-z0-9]) (?: {_QUOTED}
       | (?![:,(=.\[])(?=[A-Za-z_.~-]*+[\d!@#$%^&*+{{])(?P<bare>{_BARE}++) )"""
)
_SENTENCE_END = regex(r"(?i)(?<!\.)[.!?;] (?!it\b|(?:the )?new |now\b)|[。{}|]|\w=| (?:#|//|&&) ")
_LINK = regex(
    r"""(?ix)
    (?: (?P<verb> \b(?: is|was|are|were|be|becomes?|became|remains|reads|now
                      | (?:set|reset|changed?|updated?|rotated|switched|defaults?)\b.{0,60}?\bto
                      | (?:set|given|found|revealed|shown|cracked)[ ]as
                      | ist|lautet|war|est|sera|es|era|é|è|jest|je|är|er|este
                      | adalah|là|это|теперь|είναι|هي|הוא )
                  | 's | [是为為はは는은] )
      | (?P<sign> [:=—→] | [-=]> | <- | [ ]-{1,2} | [ ]?\.{3,} | \bto ) )
    (?: [\s:,*_(]
      | \b(?:now|still|just|simply|currently|actually|probably|either|jetzt|maintenant|ahora)\b
    )*+\Z"""
)
# What stands between a label and a link when the value is something else's.
_OTHER_FIELD = regex(
    r"""(?ix)
    (?: (?:\b|_)(?: ids?|uuid|name|username|file|path|commit|ticket|version|revision|ref|request
                  | trace|session|job|build|hash|digest|checksum|fingerprint|error|code|status
                  | reason|see|example|e\.g\.|algorithm|format|type|model|branch|tag|image )
      | (?:,|\b(?:and|but|while|if|when|because|which))[ ](?!.*\b(?:it|new|one)\b)\S.*
      | \b(?:sent|e?mailed|given|moved|written|saved|added|copied|passed|belongs)\b.*
      | :[ ].* )[ *]*\Z"""
)
_OWNER = regex(
    r"""(?ix)[ .*]*+(?: (?:for|of)[ ](?:\S+[ ]){0,3}\S+(?<!user)(?<!host)(?<!account)(?<!server)
                      | \([^()]++\) )?[ *]*+"""
)
_SET_BEFORE = regex(r"(?i)\b(?:(?:re)?set|chang|updat|rotat)\w{0,4} (?:\S+ ){0,4}\S*\Z")
_BESIDE = regex(r"[ \t]++(?:\(|as |of )?")
_ONE_ARGUMENT = regex(
    r"""(?ix)[ \t]++(?!(?: for|of|in|on|at|to|from|by|with|via|and|or|as|like|using|see|is|not|the
                         | create|delete|get|describe|list|show|edit|rm|add|set|put|update|named
                         | called|für|von|de|du|para|pour|per )\b)[\w@.-]++[ ]"""
)
_COMMAND_END = regex(r"[ \t]*+(?:$|[\r\n;&|#`]|--?[a-z])")

_NEXT_FIELD = regex(
    r"""(?ix) (?: (?<=["'])[ ]?,[ ]?(?:default=)?
                | (?<=["'])[\])]{1,2}\.(?:send_?keys|fill|type|set_?(?:text|value)|val)\(
              ) (?=["'])(?!.\w++["']:)
            | :?(?:</\w++>\s*+)*?</(?:t[dh]|dt|label|b|strong)>:?\s*+(?:<\w++[^<>]*+>\s*+)*+"""
)
_NAMED = regex(
    r"""(?ix)(?: (?:name|key|id|label|field|variable|param|parameter)\\?["']?[ ]*+[:=>][ ]*+
               | (?:variable|output|param)[ ] )\\?["']?[\w./: -]{0,80}\Z"""
)
_OPENS_BLOCK = regex(r"[ ]*+(?::[ ]*+\{?|=?[ ]*+\{)[ \t]*+\r?\n(?=[ \t])")
_ELEMENT_TEXT = regex(r"(?: [^<>\n]{0,80}+)?>(?=[^<>\s]++</)")
_FIELD = regex(
    r"""(?ix) (?P<next> [}\]] | \n[ \t]*+(?:-[ ]|\r?\n) | </(?:property|entry|setting)> | />
                      | \b(?:parameter)?(?:name|key)\\?["']?[ ]*+[:=] | <(?:name|key)> )
            | \b(?:parameter|default|secret|string)?_?(?:value|default)\\?["']?[ ]*+[:=][ ]*+
            | <(?:value|string)>"""
)
_FIELD_BEFORE = regex(r"""(?i)\bvalue["']?[ ]*+[:=][ ]*+(?=[^{}<>\n]*+\n?[^{}<>\n-]*+\Z)""")

_NOWHERE = (None,) * 4
_TRAILING = "=*_`\"' \t\r"
_HEADING = regex(r"[ \t]*+(?:#|\*\*)")
_ANNOUNCES = (":", "?", "？", ": [", "= [", ": |", ": >", ": |-", ": >-")
_GAP_BELOW = regex(r"\n(?:[ \t>]*+(?:(?:```|~~~)[\w-]*+|[-=]{3,}+|<pre>|<code>)?[ \t\r]*+\n){0,3}")
_USER = regex(r"[A-Za-z][\w.@$\\-]{1,40}+:(?=[^/\\])")
_ITEM = regex(
    rf"""(?x)[ \t>]*+ (?P<bullet>(?:[-*+•:]|\d{{1,3}}[.)])[ ]++)?
    (?P<name> (?:\[?[\d:]{{4,8}}\]?[ ])?[*`"<]{{0,2}}[\w@.()' -]{{1,40}}?[*`">]{{0,2}}
              (?::\**|[ ][-=/—→]>?)[ ]++ )??
    (?:(?i:it'?s|it[ ]is|try|send(?:[ ]--)?)[ ])? {_VALUE}
    (?:[ ]*+[,\])]|[ ]++[(\#].*+)?[ \t\r]*+(?:\n|\Z)"""
)


class _Label(NamedTuple):
    haystack: Haystack
    start: int
    end: int  # of the whole name, with any closing quote
    line_end: int
    is_plural: bool
    accepts: Callable[[str], bool]

    @property
    def before(self) -> str:
        """The text before the label on its line."""
        return self.haystack.text[max(0, self.start - REACH) : self.start].rpartition("\n")[2]

    def holds(self, span: Span, *, is_tied: bool) -> bool:
        """Whether a secret is there. Its mask counts, or a second pass would look further."""
        value = self.haystack.text[span[0] : span[1]]
        if "{" in value and MASK_PATTERN.search(value):
            return True
        is_possible = not _NO_VALUE.search(value) and self.accepts(value)
        return is_possible and (is_tied or is_distinct(value))


class LabelReader:
    """Reads the values near one of `names`. `accept` judges those that the wording ties to it."""

    lines = NEAR_LINES

    def __init__(self, names: list[str], accept: str) -> None:
        self._accepts = TESTS[accept]
        self.triggers = [name + _WORD_END if name.isascii() else name for name in names]

    def read(self, haystack: Haystack, start: int, end: int) -> Reading:
        text = haystack.text
        goes_on = text[end : end + 1].islower() and text[end - 1].isascii()
        if goes_on or not (line := _LINE.match(text, end, end + MAX_RECORD_LENGTH)):
            return (), start  # a longer name may begin here too
        is_above = _announces(text, start, line)
        if not is_above and line.group("assigned", "sentence", "record", "table") == _NOWHERE:
            return (), end
        is_plural = line["plural"] is not None
        label = _Label(haystack, start, *line.span("rest"), is_plural, self._accepts)
        spans = (
            (line["assigned"] is not None and [*_listed(label)])
            or (line["sentence"] is not None and [*_in_sentence(label)])
            or (line["record"] is not None and [*_in_record(label)])
            or (line["table"] is not None and [*_in_table(label)])
            or (is_above and [*_below(label, line["rest"])])
        )
        if not spans or is_about_a_secret(text, end, label.end) or is_harmless(text, end):
            return (), end
        return spans, max(end, spans[-1][1])


def _in_sentence(label: _Label) -> Iterator[Span]:
    """As in "the password of the old router is X", or `set-password ann X`."""
    text = label.haystack.text
    for word in _ODD_WORDS.finditer(text, label.end, label.line_end):
        gap = text[label.end : word.start()]
        if _SENTENCE_END.search(gap):
            return
        span = _span(word)
        is_words = not word["bare"] and is_phrase(text[span[0] : span[1]])
        if is_words or label.holds(span, is_tied=True):
            is_tied = _tie(label, gap, word)
            if is_tied or (is_tied is not None and label.holds(span, is_tied=False)):
                yield span
                return


def _tie(label: _Label, gap: str, word: re.Match[str]) -> bool | None:
    """Whether the words in `gap` say that `word` is the secret. None if they say that it is not."""
    if link := _LINK.search(gap):
        between = gap[: link.start()]
        if _OTHER_FIELD.search(between):
            return None
        if link["sign"] == "to":
            return True if _SET_BEFORE.search(label.before) else None
        return bool(link["verb"] or (_OWNER.fullmatch(between) and not label.is_plural))
    if _BESIDE.fullmatch(gap):
        if label.is_plural:
            return None if "of" in gap else False
        return gap == " " or not word["bare"]
    is_last = _ONE_ARGUMENT.fullmatch(gap) and _COMMAND_END.match(word.string, word.end())
    return False if is_last else None


def _listed(label: _Label) -> Iterator[Span]:
    """The value of `API_KEY_STAGING=`, or those of `passwords = ["X", "Y"]`.

    That of a name which ends in its label is an assignment rule's to read.
    """
    text = label.haystack.text
    position = sign.end() if (sign := _ASSIGNS.match(text, label.end)) else label.line_end
    while value := _LISTED.match(text, position, label.line_end):
        if label.holds(span := _field_span(value), is_tied=False):
            yield span
        position = value.end()
        if not (label.is_plural and "," in text[position - 1 : position + 1]):
            return


def _in_record(label: _Label) -> Iterator[Span]:
    """In the field that goes with a name: the next argument or cell, a `value` or a `default`."""
    text, limit = label.haystack.text, label.end + MAX_RECORD_LENGTH
    following = _NEXT_FIELD.match(text, label.end, limit)
    field = following or _value_field(label)
    value = field and _LISTED.match(text, field.end(), field.end() + MAX_RECORD_LENGTH)
    if value and label.holds(span := _field_span(value), is_tied=not following):
        yield span


def _value_field(label: _Label) -> re.Match[str] | None:
    """The start of the value in a record that the label names, or in a block that it opens."""
    text, lowered = label.haystack.text, label.haystack.lowered
    first, limit = max(0, label.start - REACH), label.end + MAX_RECORD_LENGTH
    field = _ELEMENT_TEXT.match(text, label.end)
    around = lowered[first:limit]
    if not (field or b"value" in around or b"default" in around or b"<string" in around):
        return None
    is_named = _NAMED.search(label.before[-100:])
    if not (is_named or _OPENS_BLOCK.match(text, label.end)):
        return None
    if (field := field or _FIELD.search(text, label.end, limit)) and field.lastgroup != "next":
        return field
    return is_named and _FIELD_BEFORE.search(text, first, label.start)


def _in_table(label: _Label) -> Iterator[Span]:
    line_start = label.start - len(label.before)
    for span, is_tied in cells_of(label.haystack.text, line_start, label.start, label.line_end):
        if label.holds(span, is_tied=is_tied):
            yield span


def _below(label: _Label, rest: str) -> Iterator[Span]:
    """Alone on a line under the label, or in each item of a list there."""
    text, said = label.haystack.text, rest.rstrip(_TRAILING)
    if ": " in said[:-3] or not (gap := _GAP_BELOW.match(text, label.line_end)):
        return
    position = gap.end()
    for _ in range(MAX_ITEMS):
        item = _ITEM.match(text, position, position + MAX_RECORD_LENGTH)
        if not item or (item["name"] and not (label.is_plural or "?" in rest)):
            return
        span, is_listed = _span(item), item["bullet"] or item["name"]
        if label.is_plural and (user := _USER.match(text, *span)):
            span, is_listed = (user.end(), span[1]), True
        if label.holds(span, is_tied=said == ":" and not is_listed):
            yield from [] if _OTHER_FIELD.search((item["name"] or "").rstrip(": *")) else [span]
        elif not is_listed:
            return
        if not (label.is_plural or item["bullet"]):
            return
        position = item.end()


def _announces(text: str, start: int, line: re.Match[str]) -> bool:
    """Whether the label ends its line, or that is a heading or leads on to the next."""
    rest = line["rest"]
    said = rest.rstrip(_TRAILING)
    if not said or said.endswith(_ANNOUNCES):
        return True
    first = text.rfind("\n", max(0, start - REACH), start) + 1
    return len(rest) < 40 and bool(_HEADING.match(text, first, start))


def _span(value: re.Match[str]) -> Span:
    """A value without its quotes, or without the punctuation that follows it."""
    if quoted := value["quoted"]:
        return value.start("quoted"), value.end("quoted") - 2 * quoted.endswith(("\\r", "\\n"))
    if value["cited"]:
        return value.span("cited")
    word = value["bare"].rstrip(".,;:?")
    word = word if "(" in word else word.rstrip(").,")
    return value.start("bare"), value.start("bare") + len(word)


def _field_span(value: re.Match[str]) -> Span:
    """A value, which without quotes ends at the next field or tag."""
    start, end = _span(value)
    cut = value["bare"] and _FIELD_END.search(value.string, start, end)
    return start, cut.start() if cut else end
