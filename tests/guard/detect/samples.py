"""Fills the samples of rules with made-up secrets, so that none has to be committed."""

import random
import re
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits
from uuid import UUID

_ALPHABETS = {
    "alnum": ascii_letters + digits,
    "base64": ascii_letters + digits + "+/",
    "digits": digits,
    "hex": digits + "abcdef",
    "lower": ascii_lowercase,
    "upper": ascii_uppercase + digits,
    "urlsafe": ascii_letters + digits + "_-",
    "symbol": "!#%*+@^",
}
_WORDS = ["harbour", "maple", "quartz", "tundra", "otter", "lantern", "winter", "falcon"]
# The ways in which people and generators make passwords.
_PASSWORDS = [
    "‹Word›‹digits 4›!",
    "‹Word›‹digits 2›",
    "‹word›‹digits 3›",
    "‹Word›-‹Word›-‹digits 2›",
    "‹word›-‹word›-‹word›-‹digits 2›",
    "‹Word›_‹digits 4›",
    "‹Word›‹symbol 1›‹Word›‹digits 1›",
    "V3lv3t‹symbol 1›‹word›",
    "‹lower 1›‹digits 1›‹alnum 12›",
    "‹alnum 4›‹symbol 1›‹digits 1›‹alnum 5›‹symbol 1›‹alnum 3›",
]


def fill(sample, seed=0):
    """The text of a sample, and the values in it that stood between « and »."""
    chance = random.Random(f"{seed}{sample}")

    def made_up(slot):
        kind, _, length = slot[1].partition(" ")
        if kind == "password":
            word = chance.choice(["Harbour", "maple", "Quartz", "tundra", "V3lvet"])
            return f"{word}{chance.choice(['', '#', '!'])}{chance.randrange(100, 9999)}"
        if kind == "pw":
            return re.sub("‹(.*?)›", made_up, chance.choice(_PASSWORDS))
        if kind == "word":
            return chance.choice(_WORDS)
        if kind == "Word":
            return chance.choice(_WORDS).title()
        if kind == "uuid":
            return str(UUID(int=chance.getrandbits(128), version=4))
        return "".join(chance.choices(_ALPHABETS[kind], k=int(length))) if kind else ""

    marked = re.sub("‹(.*?)›", made_up, sample)
    return re.sub("[«»]", "", marked), re.findall("«(.*?)»", marked, re.DOTALL)
