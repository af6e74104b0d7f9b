"""Fills the samples of rules with made-up secrets, so that none has to be committed."""

import random
import re
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits

_ALPHABETS = {
    "alnum": ascii_letters + digits,
    "base64": ascii_letters + digits + "+/",
    "digits": digits,
    "hex": digits + "abcdef",
    "lower": ascii_lowercase,
    "upper": ascii_uppercase + digits,
    "urlsafe": ascii_letters + digits + "_-",
}


def fill(sample, seed=0):
    """The text of a sample, and the values in it that stood between « and »."""
    chance = random.Random(f"{seed}{sample}")

    def made_up(slot):
        kind, _, length = slot[1].partition(" ")
        if kind == "password":
            word = chance.choice(["Harbour", "maple", "Quartz", "tundra", "V3lvet"])
            return f"{word}{chance.choice(['', '#', '!'])}{chance.randrange(100, 9999)}"
        return "".join(chance.choices(_ALPHABETS[kind], k=int(length))) if kind else ""

    marked = re.sub("‹(.*?)›", made_up, sample)
    return re.sub("[«»]", "", marked), re.findall("«(.*?)»", marked, re.DOTALL)
