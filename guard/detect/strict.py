"""Any long random string beside a name, for hooks and `run`.

An index must leave such strings searchable. A hook can afford to hide one too many, since the
assistant's commands get the value back.
"""

from collections.abc import Iterator

from fieldvault.guard.detect.findings import Finding
from fieldvault.guard.detect.haystack import Haystack, regex
from fieldvault.guard.detect.names import is_harmless
from fieldvault.guard.detect.readers.patterns import compiled
from fieldvault.guard.detect.values import is_random

_NAMED_STRING = (
    r"""(?:([A-Za-z][\w.-]*)\\?["']?\]?[ \t]*(?:[:?]=|=>|=|:[ \t]|["']:)[ \t]*"""
    r"|(?:\B--|\bENV )([A-Za-z][\w-]*) )"
    r"""\\?["'`]?([\w+/~.-]{24,}={0,2})(?:$|[\s"'`,;&)\]}\\])"""
)
_HARMLESS_NAME = regex(
    r"""(?x) (?:^|[_.-]|(?<=[a-z])(?=[A-Z]))
      (?i: u?u?ids?|guid|sid|oid|arn|sha\d*|md5|h1|blake\w*|crc\d*|[a-z]*hash|hashes|digest|checksum
         | sum|etag|integrity|fingerprint|thumbprint|commit|rev|revision|ref|head|parent|tree
         | version|tag|build|nonce|cursor|marker|after|before|trace|traceparent|span|request|ray
         | serial|salt|iv|boundary|pub|pubkey\d*|public|publishable|modulus|cert|certificate
         | crt|ca|peer|address|addr|wallet|recipient|name|slug|index|path|file|dir|url|uri
         | href|src|class|image|container|pod|bucket|branch|model )
      (?:$|[_.-]|(?=[A-Z])) | \.[a-z]{1,4}$"""
)
# Digests, ids, public keys and pictures, and paths and names.
_HARMLESS_VALUE = regex(
    r"""(?x) [0-9a-f]{40} | [0-9a-f]{64} | [0-9a-f]{128} | (?i:sha\d+|md5)-.*
      | (?i:.*[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}.*) | [0-7][0-9A-HJKMNP-TV-Z]{25}
      | (?:req|msg|toolu|call|run|evt|cus|ch|pi|sub|acct|price|prod|user|org|file|chatcmpl|pk)[_-].*
      | 0x[0-9a-fA-F]++ | [\d._-]++ | S-1-.*
      | (?:AAAA[BCE]|MI[IG]|MFkw|MCow|LS0tLS1CRUdJTiB[DQ]|age1|bc1|iVBOR|/9j/|R0lGOD|bafy).*
      | .*(?:/[a-z._-]{3,}/|\.[a-z]{2,4}$).* | [\w.]*[a-z]{3}\.[A-Za-z]{3}[\w.]*"""
)
# Short parts that are each a word or in one case: pods, versions, constants and sums in code.
# Even groups are left out, since licence keys and recovery codes are written so.
_COMPOUND = regex(
    r"""(?x) (?! (?:\w{4}-)++\w{4}$ | (?:\w{5}-)++\w{5}$ | (?:\w{6}-)++\w{6}$ ) _*+
      (?: (?: [a-z0-9]{1,19}+ | [A-Z0-9]{1,19}+ | [A-Z]?[a-z]{3,}+(?:[A-Z][a-z]{2,}+)*+ )
          (?:[_./+-]++|$) )++"""
)
_ALPHABET = regex(r"(?i:abcdefgh)|23456789")
# Letters of one case often read as words by chance, but no word has digits strewn through it.
_STREWN_DIGITS = regex(r"\d*+(?:[a-z]++\d++){3,}+[a-z]*+")


def random_strings(haystack: Haystack) -> Iterator[Finding]:
    """Find the named random strings that are not hashes, ids or public keys."""
    text = haystack.text
    for match in compiled(_NAMED_STRING).finditer(haystack.data):
        start, end = match.span(3)
        value = text[start:end].rstrip(".")
        sample = value[:256]
        # The cheap test comes first, since a log may have a digest on every line.
        if _HARMLESS_VALUE.fullmatch(sample):
            continue
        name_start, name_end = max(match.span(1), match.span(2))
        name = text[max(name_start, name_end - 80) : name_end]
        if not (_HARMLESS_NAME.search(name) or is_harmless(text, name_end)) and _is_chance(sample):
            yield Finding(start, start + len(value), "random-string", "{SECRET}")


def _is_chance(value: str) -> bool:
    """Whether it is random throughout, and not a name with a random part or an alphabet."""
    if _COMPOUND.fullmatch(value) or _ALPHABET.search(value):
        return False
    return is_random(value) or bool(_STREWN_DIGITS.fullmatch(value))
