"""How text is decoded, keyed and prepared for the index. Writer and reader must agree on it."""

import re

from fieldvault.core.errors import BadInput

CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff"
_ASCII = bytes(range(128))


def decode(data: bytes) -> str:
    """A file's text with `\\n` line ends: UTF-8, unless a byte-order mark says UTF-16."""
    import webencodings

    text: str = webencodings.decode(data, "utf-8")[0]
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def without_nuls(text: str) -> str:
    """A stray NUL is replaced. A file that is full of them is not text as we would read it."""
    if text.count("\0", 0, 4096) * 10 > min(len(text), 4096):
        raise BadInput("binary, or UTF-16 without a byte-order mark; save it as UTF-8")
    return text.replace("\0", "\ufffd")


def indexable(text: str) -> str:
    """These scripts put no spaces between words, so each character becomes a token."""
    if text.isascii():
        return text
    # Most text that is not ASCII has only a prompt's corners, and this is the quick way to tell.
    if not re.search(f"[{CJK}]", text.encode().translate(None, _ASCII).decode()):
        return text
    return re.sub(f"[{CJK}]+", lambda run: f" {' '.join(run[0])} ", text)


def spelling_key(tag: str) -> str:
    """`NTLM-Relay`, `ntlm_relay` and `ntlmrelay` are one spelling of a technique."""
    return "".join(filter(str.isalnum, tag.casefold()))
