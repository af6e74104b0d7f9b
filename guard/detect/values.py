"""Whether a value is a secret, given how much the place where it stands already says."""

import math
from collections import Counter
from collections.abc import Callable

from fieldvault.guard.detect.haystack import regex

# Values that stand for another: variables, templates, format strings, JSON paths and patterns.
_REFERENCE = r"""
    \\?\$(?:[A-Za-z_]\w*+(?:[.\[:/$-].*|\]|\))?|\d|[@*]|[.\[].*) | (?:\$[A-Za-z_]\w*+\W?)++
  | `.* | %\w++(?:\(.*\))?% | ![A-Z_]+! | &\w+;? | §.*§ | @\w+@ | @[A-Z][\w.]+\(.* | ENC[\[(].*
  | \{[\w.\[\]'"]{0,30}(?:[:!][^{}]{0,12})?\} | <[^<>]*> | <[a-z][\w ]*(?:>.*)? | (?:\\x\w\w){1,2}
  | \[[A-Za-z _.-]*\] | \([A-Za-z ,.'-]*\) | \^[A-Z]+\^.* | __[A-Z_]+__
  | (?:[^\w%]*+%(?:\(\w+\)|\d\$)?[-+\#.*\d]*+[sdrvqxfw@](?![A-Za-z0-9]))++(?:\\[nrt]|\W)*+
  | \{?(?:\.[A-Za-z_][\w-]*+(?:\[[^\]]*\])?)++\}? | \^.*\$ | /\^.* | (?:required|nullable)\|.*
"""
_PATH = r"""
    (?:~|\.\.?)/.* | /(?:[a-z_.][a-z0-9_.-]{2,}/.*|[a-z]*|Users/.*) | [A-Za-z]:\\.* | \.\\.*
  | (?:[^\s.]*+\.)++(?:txt|lst|list|dic|dict|csv|json|ya?ml|pem|key|crt|pfx|p12|conf|cfg|ini|env
      |xml|php|py|sh|js|ts|md|html?|log|png|jpe?g|gif|zip|gz|exe|kirbi|ccache|hash|hashes|db|bak
      |gpg|pub)
  | (?:https?|file|op|ssm|vault)://.* | arn:aws.* | (?:env|file|fd|secret|vault|ssm|ref\+\w+):\S+
  | [a-z][a-z_.-]++(?:/[a-z0-9][a-z0-9_.-]*+){2,}(?:\#\w+)? | (?:secrets?|kv|prod|dev)/[\w/\#-]*
"""
_STAND_IN = r"""(?i:
    [\W_]{0,3} | [x*.\#_…•-]+ | w?fuzz\d? | fuz\dz | to[ _-]?do | tb[ad] | x-[a-z-]+
  | (?:change|replace|fix|set)[ _-]?(?:me|this)\W?
  | (?:your|insert|enter|replace|put)[ _-][a-z _-]* | [a-z_-]*+(?<=[_-]here)
  | (?:example|dummy|fake|sample|my)[_-](?:[a-z]+[_-]){0,2}(?:key|token|secret(?<!super.secret))
  | (?:(?:your|some|new|old|user|db|api|access|auth|nt|lm|ntlm|client|target)[_-]?){0,3}
    (?:pass(?:word|wd|phrase)?|pwd?|token|key|hash|value)(?:e?s|list)?\]?
  | passwort|kennwort|contraseña|senha|wachtwoord|hasło|пароль|密码|密碼|パスワード|비밀번호
  | true|false|null|none|nil|undefined|yes|no|on|off|n/a|empty|blank|unknown|stdin
) | SECRET"""
_NOT_LITERAL = regex(f"(?sx){_REFERENCE}|{_PATH}|{_STAND_IN}")
_NOT_IN_A_LITERAL = regex(
    r"""(?x) \$(?:[{(]|[Ee]nv:|[A-Z]{2,}(?:_|$)) | \{\{ | <% | \#\{ | \[vault: | \*\*\* | \.\.\.
      | … | ••• | xxxxxx | XXXXXX | redacted | R(?i:edacted) | placeholder | P(?i:laceholder)
      | snip\b | S(?i:nip)\b"""
)
_EXPRESSION = regex(
    r"""(?x)[&*!@]?[A-Za-z_]\w*+(?:(?:\??\.|->|::)[A-Za-z_]\w*+)*+
            (?:[(\[<].*[)\]>(\[{] | [(\[](?:["'$].*|[a-z_.]*) | (?<=[a-z]{3})[(\[].*)
      | [a-z_]\w*+(?:(?:\??\.|->|::)[A-Za-z_]+\d?)++!? | [A-Z][A-Za-z]++(?:(?:\.|::)[A-Za-z_]++)++
      | [A-Z]\w*+(?:(?<=[a-z]{4}Key)|(?<=[a-z]{4}Token)) | [(\[{].*
      | [a-z]\w*+\.[A-Z]\w*+\{.*
      | [a-z]+\d{0,2}(?:_[a-z]+\d{0,2})++ | [A-Z]++(?:_[A-Z0-9]++)++"""
)
_PLAIN = regex(
    r"[^\W\d]+(?:[ './_-][^\W\d]+)*+[.,:?!]?"
    r"|\d{1,3}%?|base\d\d-[a-z]+|[v^~]?[\d.]+\.\d+|v\d+\.\d+\.\d.*|\d+-?[a-z]{1,5}"
)
# What has digits or signs, as a password does: measures, dates, tickets, addresses and terms.
_TERM = regex(
    r"""(?x) [~<>≥≤$€£+-]?\d[\d,.]*+(?:[-/:x]\d[\d,.]*+)*+(?<!\d{5})(?:[%+]|[A-Za-z]{1,2}|-[a-z-]++)
      | [$€£]?\d{1,4}(?:[-/:.,]\d{1,4})++(?:T[\d:.+Z-]++)? | (?:19|20)\d\d | [\u2600-\u27bf].*
      | [A-Z]{2,8}(?:-\d++)++ | \#\d++ | @[a-z][a-z._-]++ | 0x[0-9a-fA-F]{40}
      | (?:[a-z0-9._+-]++@)?[a-z0-9-]++(?:\.[a-z0-9-]++)*\.[a-z]{2,}(?::\d++)?(?:/.*)?
      | [a-z]++@[\d.]++ | [a-z]++://.* | [A-Z][A-Za-z]++(?:8|16|32|64|128|256|512)(?:[A-Z][a-z]++)++
      | (?i: (?: (?: aes|sha|md|rsa?|[hep]s|ed|des|rc|pbkdf|argon|base|utf|iso|rfc|nist|fips|x\.?
                   | pkcs\#?|oauth|tls|ssl|ntlm|wpa|ipv|http|ec|log|win|route|auth|fido|hmac|chacha
                   | poly|[skuv] ) -?v?\d{1,5}(?:id?|d|url|s|f|crypt|sum)?
               | [23]fa | 3des | 1password | \d{1,4}(?:bit|byte|char)s? | [a-z]{2,}+
             ) (?:[-/+_]|$) )++"""
)
_NOT_ARGUMENT = regex(
    r"--?[A-Za-z][a-z-]*(?:=.*)?|[A-Z]+(?:[_:][A-Z]+)+|\[.*\]|[\d.:]+:\d+|3306|27017"
    r"|(?:an?|and|as|for|i[fns]|o[fr]|the|to|with|will|command)[.,:]?"
    r"|(?:option|flag|switch|parameter|argument)s?[.,:]?"
)
_NUMBERING = regex(r"[Sv]?[\d.:,-]+(?:/tcp|/udp|-\w+)?|[a-z]++(?:[._+-][a-z]+)?\d{0,2}|\w+=.*")

# Options, tests, settings, hashes, numbers, stressed words, `user:password`, versions and UUIDs.
_NEVER_DISTINCT = regex(
    r"""(?x) --?[A-Za-z] | [Tt]est[A-Z_] | [A-Z_]{3,}+=. | \$\w++\$ | [\W\d_]++$
      | [A-Za-z][a-z]++[!*\#]++$ | 0x[0-9A-Fa-f]{1,16}$
      | [A-Za-z][a-z.@\\_-]*+\d*+(?<=\w\w):
      | .*?(?: \s | :// | \*\* | \d\.\d++[.-]\d | -[0-9a-fA-F]{4}-4[0-9a-fA-F]{3}- | 25519 )"""
)
_SLUG = regex(r"[a-z][a-z0-9]*+(?:[._/:-][a-z0-9]++)*+|[A-Z][A-Z0-9]*+(?:[_-][A-Z0-9]++)++")
# The slugs that name no host or resource: a word and a number, a passphrase, a recovery code.
_SECRET_SLUG = regex(
    r"""(?x) [a-z]{4,}+\d{3,}+ | (?:[a-z]{4,}+[._-]){3,}+[a-z0-9]++
      | (?=.*\d[a-z]|[0-9a-f-]++$)(?:[a-z0-9]{4,6}+(?:-|$)){2,}"""
)
_SYNTAX = regex(
    r"""[][(){}<>|\\/,;:"'`]|=[^=]|^[_*#.]|=$(?<!.{20})|[a-z]{2}\.[A-Za-z]{2}|_[a-z]++_"""
)
_DIGIT_OR_SIGN = regex(r"\d|[a-z][!@#$%^&*+?]|[!@#$%^&*+?][A-Za-z]|[!@#$%^&*+]{2}")
# The ways in which passwords are made: by a generator, to meet a policy, and to be remembered.
_GENERATED = regex(r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z])(?!.*[a-z]{8})(?!\w++[(\[].*[)\]]$).{10}")
_DECORATED = regex(
    r"""(?x) (?=[A-Za-z0-9][\w-]*+[!@\#$%^&*+]) (?=.*[a-z]) (?=.*\d) (?!.*%2[0-9A-F])
        (?![a-z0-9_.-]++@[a-z0-9_.-]++[$\#]?$)"""
)
_MEMORABLE = regex(
    r"(?:[A-Z][a-z]{3,}+[_-]?){1,3}\d{2,4}|[a-z]{4,}+\d{3,4}|(?:[a-z]{4,}+-){3,}\d\d?"
)
_PASSPHRASE = regex(r"(?:[a-z]{4,}+[-. ]){3,}[a-z0-9]++")

_RUNS = regex(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_WORDS = regex(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])")
_WORD_PART = regex(r"(?<![A-Za-z0-9+])(?:[A-Z]?[a-z]{3,}+|[A-Z]{3,}+)\d{0,5}+(?![A-Za-z0-9+])")
_IDENTIFIER = regex(
    r"""(?ix) [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12} | [a-z][:-][0-9a-f]{40}
      | ^(?:[a-z]{3,}+\d?-|v\d++-){2} | ^id_ | ^pk_(?:live|test)_ | ^0x[0-9a-f]{16}$"""
)
_DIGEST = regex(r"(?i)[0-9a-f-]+|0x[0-9a-f]{40}|(?:sha\d+|md5|h1)[-:=].*|S-1-5-.*")
_SAMPLE = 256  # characters of a value that are judged, which bounds the cost of judging

MIN_DISTINCT_LENGTH = 7
MIN_LONG_LENGTH = 8
MIN_RANDOM_LENGTH = 16
MIN_BITS_PER_CHARACTER = 2.8


def is_literal(value: str) -> bool:
    """Whether it stands for itself: not a variable, a placeholder, a path or a word list."""
    value = value[:_SAMPLE]
    return not (_NOT_LITERAL.fullmatch(value) or _NOT_IN_A_LITERAL.search(value))


def is_blanked(value: str) -> bool:
    """Whether it has the form of a token with its characters crossed out, as manuals show one."""
    return "x" * 12 in value or "X" * 12 in value


def is_long(value: str) -> bool:
    return len(value) >= MIN_LONG_LENGTH and is_literal(value)


def is_expression(value: str) -> bool:
    """A call, an attribute or a name, as code would write it without quotes."""
    return bool(_EXPRESSION.fullmatch(value[:_SAMPLE])) and not is_random(value)


def is_password(value: str) -> bool:
    """Whether it is unlike any word of a sentence or of a program."""
    if len(value) < 4 or not is_literal(value) or is_expression(value):
        return False
    value = value[:_SAMPLE]
    if _PLAIN.fullmatch(value):
        return "." not in value and value[-1] != ":" and _is_jumbled(value)
    return not _TERM.fullmatch(value)


def is_token(value: str) -> bool:
    """Whether it is a password, and too long for a token of a lexer or a language model."""
    return len(value) >= MIN_LONG_LENGTH and is_password(value)


def is_distinct(value: str) -> bool:
    """Whether it looks like a password with no label at all, and like no name, number or code."""
    value = value[:_SAMPLE]
    if len(value) < MIN_DISTINCT_LENGTH or _NEVER_DISTINCT.match(value) or not is_password(value):
        return False
    if _SLUG.fullmatch(value):
        return bool(_SECRET_SLUG.fullmatch(value)) or (value.isalnum() and _is_jumbled(value))
    if _SYNTAX.search(value):
        return bool(_GENERATED.match(value)) and _is_jumbled(value)
    return bool(_DIGIT_OR_SIGN.search(value)) or is_random(value)


def is_unmistakable(value: str) -> bool:
    """Whether it is distinct, and made in one of the ways in which people and programs make one."""
    return is_strong(value) or (bool(_MEMORABLE.fullmatch(value)) and is_distinct(value))


def is_strong(value: str) -> bool:
    """Whether it is distinct, and either generated or made to meet a policy, as no name is."""
    return (is_decorated(value) or _is_generated(value)) and is_distinct(value)


def is_decorated(value: str) -> bool:
    """Whether it mixes letters and digits with the signs that password policies ask for."""
    return bool(_DECORATED.match(value[:_SAMPLE]))


def _is_generated(value: str) -> bool:
    return value.isalnum() and bool(_GENERATED.match(value)) and _is_jumbled(value)


def is_phrase(value: str) -> bool:
    """Whether it is a passphrase of several plain words."""
    return bool(_PASSPHRASE.fullmatch(value[:_SAMPLE]))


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
    if 2 * sum(map(len, _WORD_PART.findall(value))) > len(value):
        return False
    return _entropy(value) >= MIN_BITS_PER_CHARACTER and _is_jumbled(value) and is_literal(value)


def is_key(value: str) -> bool:
    """Random or decorated, and not a UUID or a name with a digest, which rarely unlock things."""
    if is_decorated(value):
        return is_distinct(value)
    return is_random(value) and not _IDENTIFIER.search(value)


def is_opaque(value: str) -> bool:
    """Random, and unlike any digest, commit hash or UUID."""
    return is_random(value) and is_key(value) and not _DIGEST.fullmatch(value)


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
    "token": is_token,
    "login": is_login,
    "distinct": is_distinct,
    "unmistakable": is_unmistakable,
    "strong": is_strong,
    "random": is_random,
    "key": is_key,
    "opaque": is_opaque,
}
