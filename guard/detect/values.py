"""Whether a value is a secret, given how much the place where it stands already says."""

import math
import re
from collections import Counter
from collections.abc import Callable

_REFERENCE = r"""
    \\?\$(?:[A-Za-z_]\w*+(?:[.\[:/$-].*|\]|\))?|\d|[@*]) | (?:\$[A-Za-z_]\w*+\W?)++
  | .*(?:\$\{|\$\(|\{\{|<%|\#\{|\[vault:|\$[Ee]nv:|\$[A-Z]{2,}(?:_|$)).*
  | `.* | %\w+% | (?:%(?:\(\w+\))?[sdrv])+ | ![A-Z_]+! | &\w+;? | §.*§ | (?:\\x\w\w){1,2}
  | \{[\w.\[\]'"]{0,30}\} | <[^<>]*> | <[a-z][\w ]*(?:>.*)? | \[[A-Za-z _.-]*\]
  | \^[A-Z]+\^.* | __[A-Z_]+__
"""
_PATH = r"""
    (?:~|\.\.?)/.* | /(?:[a-z_.][a-z0-9_.-]{2,}/.*|[a-z]*|Users/.*) | [A-Za-z]:\\.* | \.\\.*
  | \S*\.(?:txt|lst|list|dic|dict|csv|json|ya?ml|pem|key|crt|pfx|p12|conf|cfg|ini|env|xml|php|py
      |sh|js|ts|md|html?|log|png|jpe?g|gif|zip|gz|exe|kirbi|ccache|hash|hashes|db|bak|gpg|pub)
  | (?:https?|file|op|ssm|vault)://.* | arn:aws.* | (?:env|file|fd):\S+
"""
_STAND_IN = r"""(?i:
    [\W_]{0,3} | [x*.\#_…•-]+ | w?fuzz\d? | fuz\dz
  | .*(?:\*{3}|\.{3}|…|redacted|placeholder|snip\b).*
  | (?:your|insert|enter|replace|put)[ _-][a-z _-]* | [a-z_-]*[_-]here
  | (?:(?:your|some|new|old|user|db|api|access|auth|nt|lm|ntlm|client|target)[_-]?){0,3}
    (?:pass(?:word|wd|phrase)?|pwd?|token|key|hash|value)(?:e?s|list)?\]?
  | true|false|null|none|nil|undefined|yes|no|on|off|n/a|empty|blank|unknown|\(null\)|stdin
) | SECRET"""
_NOT_LITERAL = re.compile(f"{_REFERENCE}|{_PATH}|{_STAND_IN}", re.VERBOSE | re.DOTALL)
_EXPRESSION = re.compile(
    r"""[&*!@]?[A-Za-z_]\w*+(?:(?:\??\.|->|::)[A-Za-z_]\w*+)*+
            (?:[(\[<].*[)\]>(\[{] | [(\[](?:["'$].*|[a-z_.]*) | (?<=[a-z]{4})[(\[].*)
      | [a-z_]\w*+(?:(?:\??\.|->|::)[A-Za-z_]+\d?)++!? | [A-Z][A-Za-z]++(?:(?:\.|::)[A-Za-z_]++)++
      | [(\[{].* | [a-z]+\d{0,2}(?:_[a-z]+\d{0,2})++ | [A-Z]++(?:_[A-Z0-9]++)++""",
    re.VERBOSE,
)
_RUNS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_WORDS = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])")
_PLAIN = re.compile(
    r"[^\W\d]+(?:[ './_-][^\W\d]+)*+[.:?!]?"
    r"|\d{1,3}%?|base\d\d-[a-z]+|[v^~]?[\d.]+\.\d+|v\d+\.\d+\.\d.*|\d+-?[a-z]{1,5}"
)
_NOT_ARGUMENT = re.compile(
    r"--?[A-Za-z][a-z-]*(?:=.*)?|[A-Z]+(?:[_:][A-Z]+)+|\[.*\]|[\d.:]+:\d+|3306|27017"
    r"|(?:an?|and|as|for|i[fns]|o[fr]|the|to|with|will|command)[.,:]?"
    r"|(?:option|flag|switch|parameter|argument)s?[.,:]?"
)
_NUMBERING = re.compile(r"[Sv]?[\d.:,-]+(?:/tcp|/udp|-\w+)?|[a-z]++(?:[._+-][a-z]+)?\d{0,2}|\w+=.*")
_IDENTIFIER = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[a-z][:-][0-9a-f]{40}")
_DIGEST = re.compile(r"(?i)[0-9a-f-]+|(?:sha\d+|md5|h1)[-:=].*|S-1-5-.*")
_SAMPLE = 256  # characters of a value that are judged, which bounds the cost of judging

MIN_LONG_LENGTH = 8
MIN_RANDOM_LENGTH = 16
MIN_BITS_PER_CHARACTER = 2.8


def is_literal(value: str) -> bool:
    """Whether it stands for itself: not a variable, a placeholder, a path or a word list."""
    return not _NOT_LITERAL.fullmatch(value[:_SAMPLE])


def is_long(value: str) -> bool:
    return len(value) >= MIN_LONG_LENGTH and is_literal(value)


def is_expression(value: str) -> bool:
    """A call, an attribute or a name, as code would write it without quotes."""
    return bool(_EXPRESSION.fullmatch(value[:_SAMPLE])) and not is_random(value)


def is_password(value: str) -> bool:
    """Whether it is unlike any word of a sentence or of a program."""
    if not is_literal(value) or len(value) < 4 or is_expression(value):
        return False
    value = value[:_SAMPLE]
    return not _PLAIN.fullmatch(value) or ("." not in value and _is_jumbled(value))


def is_argument(value: str) -> bool:
    """Whether it is an option's value, and not a port or the rest of a sentence or of help."""
    return is_literal(value) and not _NOT_ARGUMENT.fullmatch(value[:_SAMPLE])


def is_login(value: str) -> bool:
    """A password, in a place that more often holds a version, a port or an account."""
    return is_password(value) and not _NUMBERING.fullmatch(value[:_SAMPLE])


def is_random(value: str) -> bool:
    """Long, varied, and not made of words."""
    value = value[:_SAMPLE]
    if len(value) < MIN_RANDOM_LENGTH or any(mark in value for mark in " ()[]<>\\"):
        return False
    return _entropy(value) >= MIN_BITS_PER_CHARACTER and _is_jumbled(value) and is_literal(value)


def is_key(value: str) -> bool:
    """Random, and not a UUID or a name with a digest, which unlock things only rarely."""
    return is_random(value) and not _IDENTIFIER.search(value)


def is_opaque(value: str) -> bool:
    """Random, and unlike any digest, commit hash or UUID."""
    return is_key(value) and not _DIGEST.fullmatch(value)


def _is_jumbled(value: str) -> bool:
    """Whether chance made it: that gives many short runs of one case, and names give words."""
    letters = sum(map(str.isalnum, value))
    if letters >= MIN_RANDOM_LENGTH and 3 * len(_RUNS.findall(value)) > letters:
        return True
    words = filter(_is_pronounceable, _WORDS.findall(value))
    return len(value) >= MIN_LONG_LENGTH and sum(map(len, words)) < 0.6 * letters


def _is_pronounceable(word: str) -> bool:
    return 4 * sum(map(word.lower().count, "aeiouy")) + 2 >= len(word)


def _entropy(value: str) -> float:
    shares = (count / len(value) for count in Counter(value).values())
    return -sum(share * math.log2(share) for share in shares)


# A rule's `accept`, from the least to the most demanding.
TESTS: dict[str, Callable[[str], bool]] = {
    "any": bool,
    "literal": is_literal,
    "argument": is_argument,
    "long": is_long,
    "password": is_password,
    "login": is_login,
    "random": is_random,
    "key": is_key,
    "opaque": is_opaque,
}
