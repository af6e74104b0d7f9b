"""Whether a name that holds a word such as "token" or "key" is the name of a secret."""

import string

from fieldvault.guard.detect.haystack import regex

_LOOK_BACK = 32
_NAME_CHARACTERS = string.ascii_letters + " _-"
_WORDS = regex(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])")

# What stands before each word when it means a place in a list, an index or something published.
_QUALIFIERS = {
    "token": """page paging pagination next prev previous after before continue continuation
        starting cursor resume sync delta skip scroll marker forward backward sequence change lock
        fencing task idempotency request csrf xsrf csrfmiddleware forgery authenticity verification
        cancel cancellation publickey design bos eos pad unk sep cls mask stop start end unexpected
        max""",
    "key": """pub public publishable host cache caching restore restoredfrom savedwith primary
        foreign unique partition sort row range shard routing lookup index dedup dedupe
        deduplication idempotency idempotence lock object site gpg pgp recv issue translation
        message evaluated start correlation instrumentation kms edit sign lsign delete send
        export default trusted""",
    "secret": "existing pull tls sealed external",
    "pass": """ask proxy fastcgi uwsgi grpc first second multi by com sur tres over under no one
        boarding day season ski bus hall""",
    "passwd": "ch base",
    "password": "no ask",
}
_HARMLESS = frozenset(
    f"{qualifier}{word}{plural}"
    for word, qualifiers in _QUALIFIERS.items()
    for qualifier in qualifiers.split()
    for plural in ("", "s")
)
# Only as spelt: Vault's `client_token` is a secret.
_HARMLESS_SPELLINGS = ("ClientToken", "clientToken", "client-token")
# What follows the word when the name is that of a fact about a secret.
_ABOUT = regex(
    r"""(?x)(?:[ _.-]|(?=[A-Z]))
    (?i: file|filename|path|dir|folder|url|uri|endpoint|host|server|name|id|arn|ref|reference
       | type|kind|len|length|size|count|limit|min|max|minimum|maximum|range|offset|index|bytes
       | age|ttl|expir[a-z]*|lifetime|timeout|date|last[ _-]?(?:set|used|changed?)|rotation
       | polic(?:y|ie)|rule|requirement|complexity|strength|history|hint|field|input|prompt|label
       | form|header|param|parameter|env|var|variable|format|pattern|regex|prefix|suffix|version
       | scope|algorithm|encoder|encoding|encryption|hasher|hashing|method|mode|scheme|provider
       | backend|class|manager|store|storage|engine|service|authentication|auth|login|recovery
       | list|spray(?:ing)?|crack(?:er|ing)|attack|protected|less|usage|address|contract
       | fingerprint|error|check|checksum|digest|sha\d*|accessor|issuer|audience|user(?:name)?
       | (?:reset|change)(?![ ](?:to|for|by|on)\b) )s?(?![a-z])"""
)


def is_harmless(text: str, end: int) -> bool:
    """Whether the name that ends at `end` is that of a paging token, a cache key or the like."""
    before = text[max(0, end - _LOOK_BACK) : end]
    words = _WORDS.findall(before, len(before.rstrip(_NAME_CHARACTERS)))
    endings = ("".join(words[-count:]).lower() for count in (1, 2, 3))
    return not _HARMLESS.isdisjoint(endings) or before.endswith(_HARMLESS_SPELLINGS)


def is_about_a_secret(text: str, word_end: int, name_end: int) -> bool:
    """Whether a word goes on as in `password_file`, `token_cache_dir` or "token lifetime"."""
    if name_end > word_end + 2 and _ABOUT.search(text, word_end, name_end):
        return True
    return bool(_ABOUT.match(text, word_end))
