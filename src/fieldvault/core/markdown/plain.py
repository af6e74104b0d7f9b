"""A line of Markdown as plain text, for titles and purposes."""

import html
import re

ENTITY = r"&\#?\w++;"  # with its semicolon, or `&copy=1` in an address would be one
# By name, since `<target>` is more often a placeholder than a tag.
TAGS = (
    "a|b|i|u|p|br|em|img|div|pre|kbd|code|font|mark|samp|span|strong|center|details|summary"
    "|figure|figcaption|h[1-6]"
)

_MAY_BE_DECORATED = re.compile(r"[\[<\\*_{&=]")
_DECORATION = re.compile(
    rf"""(?P<code>`[^`]+`) | (?P<entity>{ENTITY})
    | !\[\[[^\[\]]*\]\] | !\[[^\[\]]*\](?:\([^()]*\))?
    | \[(?P<label>[^\[\]]*)\]\([^()]*\) | \[\[(?:[^\[\]|]*\|)?(?P<page>[^\[\]|]+)\]\]
    | \{{%[^{{}}]*%\}} | \{{\{{[<%][^{{}}]*[>%]\}}\}}        # Liquid's and Hugo's tags
    | \{{(?::[^{{}}]*|[ ]?[\#.][\w-]++(?:[ ][^{{}}]*)?)\}}  # attribute lists
    | </?(?:{TAGS})(?![\w-])[^<>]*>
    | \\(?P<escaped>[!-/:-@\[\]_`{{-~])
    | \*{{2,3}}(?P<strong>[^*]+)\*{{2,3}} | (?<!\S)==(?P<marked>\w[^=]*)==
    | (?<!\S)\*(?P<starred>\w[^*]*)(?<!\s)\*(?![\w*])
    | ^(?P<mark>[*_])(?P<emphasised>[^*_]+)(?P=mark)$""",
    re.VERBOSE,
)


def plain_text(markdown: str) -> str:
    """Return one line without images, link targets, emphasis and attributes.

    Code keeps its backticks, and `__names__` their underscores.
    """
    text = " ".join(markdown.split())
    if not _MAY_BE_DECORATED.search(text):
        return text
    return " ".join(_DECORATION.sub(_undecorated, text).split())


def _undecorated(found: re.Match[str]) -> str:
    match found.lastgroup:
        case None:
            return ""
        case "entity":
            return html.unescape(found[0])
        case "code" | "escaped":
            return found[found.lastgroup]
    return _DECORATION.sub(_undecorated, found[found.lastgroup])
