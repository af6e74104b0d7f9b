import pytest


@pytest.mark.parametrize(
    ("text", "mode", "title"),
    [
        ("## Sub\n# The **`__init__`** file <a id='x'></a> #\n", "notes", "The `__init__` file"),
        ("#\xa0No-break space", "notes", "No-break space"),
        ("Setext\n===\n", "unified", "Setext"),
        ("```\n# a comment\n```\n", "unified", "v1.2"),
        ("", "notes", "ops/v1.2"),
    ],
)
def test_the_title_is_the_first_top_heading_or_else_the_name(parse, text, mode, title):
    assert parse(text, "ops/v1.2.md", mode=mode).title == title


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("#café, #a-b #ad/kerberos #数据库。#हिन्दी #café", "café a-b ad/kerberos 数据库 हिन्दी"),
        ("#ec2 #2fa #facade #todo #🌲", "ec2 2fa facade todo 🌲"),
        ("#12 #fff #1e90ff #f00 C# a#b &#x27; \\#no #include", ""),
        ("[x](#anchor) [[x#Head]] [[#Head]] https://x/#part\n\n[r]: #anchor", ""),
        ("`a #b`\n\n```\n#c\n```\n\n    #d\n\n<style>\n #e {}\n</style>", ""),
        ("---\ntags: #a #b\n---\n#c #a", "a b c"),
        ("---\ntags: [#a, #b]\n---\n", "a b"),
    ],
)
def test_hashtags_are_words_in_prose(parse, text, tags):
    assert parse(text, mode="notes").tags == tags.split()


def test_the_mode_decides_which_tags_a_writeup_gets(parse):
    text = "**Tags:** #SQLi #ntlm-relay\n\nAlso #ad/esc8 and #todo"
    assert parse(text, mode="legacy").tags == ["SQLi", "ntlm-relay"]
    unified = parse(text)
    assert unified.tags == ["SQLi", "ntlm-relay", "ad/esc8", "box"]
    assert unified.techniques == ["SQL Injection", "NTLM Relay", "Active Directory", "ADCS ESC8"]


@pytest.mark.parametrize(
    ("path", "text", "reading", "expected"),
    [
        ("Boxes/A (very easy).md", "#challenge", {}, ("box", None, "VeryEasy")),
        ("challenges/A (Web - API).md", "# A (HARD)", {}, ("challenge", "web_api", "Hard")),
        ("A.md", "", {"type_folder": "challenges"}, ("challenge", "misc", None)),
        ("sherlocks/A (Tough).md", "", {}, ("sherlock", "dfir", "Tough")),
        ("A.md", "#challenge #web #crypto #easy", {}, ("challenge", "crypto", None)),
        ("A.md", "#challenge #sherlock", {}, ("sherlock", "dfir", None)),
        ("A (forensics).md", "", {}, ("sherlock", "dfir", None)),
        ("A (ctf).md", "---\ndifficulty: medium\n---\n", {}, ("challenge", "misc", "Medium")),
        ("A (pwn).md", "", {}, ("challenge", "pwn", None)),
        ("A (pwn).md", "Tags: #sherlock", {"mode": "legacy"}, ("box", None, None)),
    ],
)
def test_type_and_difficulty(parse, path, text, reading, expected):
    document = parse(text, path, **reading)
    assert (document.writeup_type, document.challenge_type, document.difficulty) == expected


@pytest.mark.parametrize(
    ("before", "written", "after", "link"),
    [
        ("é ", "[[a/b#Head|label]]", "", ("wiki", "a/b", "Head")),
        ("| x |\n|-|\n| ", "[[ a \\|label]]", " |", ("wiki", "a", "")),
        ("", "![[shot.png|200]]", "", ("embed", "shot.png", "")),
        ("", "[[#Head]]", "", ("wiki", "", "Head")),
        ('---\nup: "', "[[Home]]", '"\n---\n', ("wiki", "Home", "")),
        ("", "[x](../on%20call.md#a%20b)", "", ("markdown", "../on call.md", "a b")),
        ("", "[x][r]", "\n\n[r]: b.md", ("markdown", "b.md", "")),
        ("", "[[b]]", "\n\n[b]: b.md", ("wiki", "b", "")),
    ],
)
def test_a_link_knows_its_target_and_its_bytes(parse, before, written, after, link):
    text = before + written + after
    [found] = parse(text).links
    assert (found.kind, found.target, found.heading) == link
    assert text.encode()[found.start : found.end] == written.encode()
    assert found.line == before.count("\n") + 1


def test_code_and_web_addresses_are_not_links(parse):
    text = "`[[a]]` \\[[b]] [x](https://x) <me@x.example> [[]]\n\n~~~\n[[c]] [d](d.md)\n~~~"
    assert parse(text).links == []
