"""How text is decoded, keyed and prepared for the index. Writer and reader must agree on it."""

import re
from contextlib import suppress
from functools import cache
from unicodedata import combining, lookup, name, normalize

from fieldvault.core.errors import BadInput

CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff"
INNER_WORD = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])"  # `AD`, `Group` and `Member` in `ADGroupMember`
# It starts with a capital, to which the engine can skip; the first word is then looked for.
_LATER_WORDS = r"(?a)[A-Z](?<=[A-Za-z].)[a-z]{2,}+(?:[A-Z]++[a-z]*+)*+(?![0-9+])"
# Loose accents, vowel marks of Hebrew and Arabic, soft hyphens, joiners and variation selectors.
_IGNORED = "[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u0652\xad\u200c\u200d\ufe00-\ufe0f]"
_SPELT_OUT = {"ё": "е", "æ": "ae", "œ": "oe"}
_ASCII = bytes(range(128))


def decode(data: bytes, encoding: str = "utf-8") -> str:
    """Return a file's text with `\\n` line ends. A byte-order mark outranks `encoding`."""
    import webencodings

    text: str = webencodings.decode(data, encoding)[0]
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def without_nuls(text: str) -> str:
    """Return the text with stray NULs replaced, or raise BadInput if it is full of them."""
    if text.count("\0", 0, 4096) * 10 > min(len(text), 4096):
        raise BadInput("binary, or UTF-16 without a byte-order mark; save it as UTF-8")
    return text.replace("\0", "\ufffd")


def fold_text(text: str) -> str:
    """Return text without the differences that no reader means: `ß`, `ﬁ`, `ł`, `ё`, full width."""
    if text.isascii():
        return text
    # Most text that is not ASCII has only a prompt's corners, and this is the quick way to tell.
    others = set(text.encode(errors="replace").translate(None, _ASCII).decode())
    if all(fold_character(other) == other and not combining(other) for other in others):
        return text
    return re.sub(r"[^\0-\x7f]", lambda other: fold_character(other[0]), normalize("NFKC", text))


@cache
def fold_character(character: str) -> str:
    """Fold one character as Unicode's collation does at its first level, where `й` is not `и`."""
    if character.isascii():
        return character
    if re.match(_IGNORED, character):
        return ""
    letters = ""
    for letter in normalize("NFKC", character).casefold():
        if base := re.match(r"(LATIN|GREEK) SMALL LETTER (?:DOTLESS )?(\w+)", name(letter, "")):
            with suppress(KeyError):
                letter = lookup(f"{base[1]} SMALL LETTER {base[2]}")
        letters += _SPELT_OUT.get(letter, letter)
    return re.sub(_IGNORED, "", letters)


def spaced(text: str) -> str:
    """Make a token of each character in the scripts that put no spaces between words."""
    if text.isascii():
        return text
    if not re.search(f"[{CJK}]", text.encode(errors="replace").translate(None, _ASCII).decode()):
        return text
    return re.sub(f"[{CJK}]+", lambda run: f" {' '.join(run[0])} ", text)


def indexable(text: str) -> str:
    """Return what the index is given for a text: folded, and then the words inside its names."""
    inner = []
    for tail in re.finditer(_LATER_WORDS, text):
        head = re.search(
            r"(?<![A-Za-z0-9+])[A-Za-z]{1,20}$", text[max(tail.start() - 21, 0) : tail.start()]
        )
        if head:
            inner += re.findall(INNER_WORD, head[0] + tail[0])
    return " ".join([spaced(fold_text(text)), *inner])


def spelling_key(tag: str) -> str:
    """`NTLM-Relay`, `ntlm_relay` and `ntlmrelay` are one spelling of a technique."""
    return "".join(filter(str.isalnum, tag.casefold()))
