import base64
import json
import random
import urllib.parse

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fieldvault.guard.redact import conceal
from fieldvault.guard.redact.known_values import KnownValues
from fieldvault.guard.redact.placeholders import resolved
from fieldvault.guard.redact.stream import MAX_HELD, StreamRedactor
from tests.guard.secrets.support import PASSPHRASE, WORDS, key_block, token

ODD = 'plum/tr@ctor "vélvet"?~'


def test_a_stored_value_is_found_though_no_rule_knows_it(vault):
    assert vault.conceal(f"a {WORDS}.") == f"a {WORDS}."
    vault.store.set("DB", WORDS)
    assert vault.conceal(f"é\ud800 {WORDS}.") == "é\ud800 [vault:DB]."


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes])
def test_base64_is_found_at_any_alignment_and_across_line_breaks(vault, encode):
    vault.store.set("DB", ODD)
    for lead in (0, 1, 2, 45, 46, 47):
        texts = [encode(b"x" * lead + value + b" and on").decode() for value in (ODD.encode(), b"")]
        concealed = vault.conceal(texts[0])
        head, rest = concealed.split("[vault:DB_BASE64")
        assert texts[1].startswith(head)
        assert len(rest.partition("]")[2].strip()) <= len(encode(b" and on")) + 1
        assert resolved(concealed, vault.store.values) == texts[0]


@pytest.mark.parametrize(
    "text",
    [
        urllib.parse.quote(ODD),
        urllib.parse.quote(ODD, safe=""),
        urllib.parse.quote_plus(ODD),
        urllib.parse.quote_plus(ODD).lower(),
        json.dumps(ODD)[1:-1],
        base64.b64encode(ODD.encode()).decode(),
    ],
)
def test_an_encoded_value_gets_an_alias_of_its_own_that_restores_it_exactly(vault, text):
    vault.store.set("DB", ODD)
    (alias,) = {vault.conceal(text)[7:-1]}
    assert alias.startswith("DB_")
    assert vault.store.values[alias] == text


def test_the_value_is_stored_alone_and_a_key_block_as_one_secret(vault):
    text = f"GITHUB_TOKEN={token()}\n{key_block()}\n"
    assert vault.conceal(text) == "GITHUB_TOKEN=[vault:GITHUB_TOKEN]\n[vault:PRIVATE_KEY]\n"
    assert vault.store.values == {"GITHUB_TOKEN": token(), "PRIVATE_KEY": key_block()}


def test_one_line_of_a_stored_key_is_hidden_too(vault):
    vault.store.set("KEY", key_block())
    line = key_block().splitlines()[3]
    assert line not in vault.conceal(f"id.pem:4:{line}")


def test_a_value_that_vaultmcp_stored_with_its_name_is_found_without_it(vault):
    vault.store.set("HIGH_ENTROPY_SECRET", "SOME_NAME=plum7tractor9")
    assert vault.conceal("SOME_NAME=plum7tractor9") == "SOME_NAME=[vault:HIGH_ENTROPY_SECRET_2]"


def test_values_that_overlap_leave_nothing_showing(vault):
    vault.store.set("A", "plum tractor")
    vault.store.set("B", "tractor velvet")
    assert vault.conceal(WORDS) == "[vault:B_2]"


def test_a_short_value_is_found_only_as_a_word_and_never_in_a_placeholder(vault):
    vault.store.set("PIN", "vault")
    assert vault.conceal("vault vaulting [vault:PIN]") == "[vault:PIN] vaulting [vault:PIN]"


def test_a_common_word_once_seen_as_a_password_is_not_hidden_elsewhere(vault):
    vault.store.admit({"sunshine": "PASSWORD"}, "")
    assert vault.conceal("cd sunshine") == "cd sunshine"
    vault.store.set("PASSWORD", "sunshine")
    assert vault.conceal("cd sunshine") == "cd [vault:PASSWORD]"


def test_the_passphrase_in_the_environment_is_hidden(vault):
    vault.known = KnownValues(vault.store, PASSPHRASE)
    assert vault.conceal(f"it is {PASSPHRASE}") == "it is [vault:VAULTMCP_KEY]"


def test_a_flood_of_secrets_is_masked_once_the_limit_is_reached(vault, monkeypatch):
    monkeypatch.setattr(conceal, "MAX_NEW_VALUES", 3)
    concealed = vault.conceal("\n".join(map(token, range(5))))
    assert (len(vault.store.values), concealed.count("[vault:")) == (3, 3)
    assert token(4) not in concealed


_PIECES = [WORDS, token(), "plum", " ", "\n", "=", '"', "é", "\ud800", "[vault:", "]", "password"]


@settings(
    derandomize=True,
    max_examples=150,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.sampled_from(_PIECES), max_size=10).map("".join))
def test_resolving_what_was_concealed_gives_the_text_back(vault, text):
    if not vault.store.values:
        vault.store.set("DB", WORDS)
    concealed = vault.conceal(text)
    assert WORDS not in concealed
    assert resolved(concealed, vault.store.values) == text


@pytest.mark.parametrize("pauses", [False, True])
def test_a_stream_is_redacted_alike_wherever_it_is_split(vault, pauses):
    vault.store.set("DB", WORDS)
    vault.store.set("LINES", "first of two\nsecond of two")
    text = f"é {WORDS}\n{token()} x\r{key_block()}\nfirst of two\nsecond of two\n\udcff {WORDS}"
    expected = vault.conceal(text).encode(errors="surrogateescape")
    data, chance = text.encode(errors="surrogateescape"), random.Random(0)
    for _ in range(40):
        redactor, shown, at = StreamRedactor(vault.concealer()), b"", 0
        while at < len(data):
            shown += redactor.feed(data[at : (at := at + chance.choice([1, 3, 20, 200]))])
            shown += redactor.pause() if pauses else b""
        assert shown + redactor.close() == expected


def test_a_stream_shows_lines_at_once_and_prompts_after_a_pause(vault):
    redactor = StreamRedactor(vault.concealer())
    assert redactor.feed(b"one\nGo on? ") == b"one\n"
    assert redactor.pause() == b"Go on? "


def test_a_stream_with_no_line_breaks_is_not_held_whole(vault):
    assert StreamRedactor(vault.concealer()).feed(b"word " * MAX_HELD)


@pytest.mark.parametrize(
    "text",
    [
        "curl -u [vault:DB] https://x.example",
        "curl -u [vault:USER]:[vault:DB] https://x.example",
        "psql postgres://[vault:USER]@db.example/app",
        "mysql -p[vault:DB] app",
        "Authorization: Bearer [vault:A_LONG_ALIAS_FOR_THE_PARTNER_API_2]",
        '"password": "[vault:DB]"',
    ],
)
def test_a_placeholder_is_never_taken_for_a_secret(vault, text):
    assert vault.conceal(text) == text
