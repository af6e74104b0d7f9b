import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldvault.core.errors import BadInput
from fieldvault.guard.detect import MASK_PATTERN, Detector, detector_for, rules_digest, words
from fieldvault.guard.detect.findings import NEAR_LINES, Finding, masked_context
from fieldvault.guard.detect.ruleset import built_in_rules
from tests.guard.detect.samples import fill
from tests.guard.detect.shapes import ORDINARY, SECRETS

DETECTOR = Detector()
STRICT = Detector(strict=True)
SAMPLES = [*SECRETS, *ORDINARY, *(sample for rule in built_in_rules() for sample in rule.catches)]
TEXTS = [fill(sample)[0] for sample in SAMPLES]
GLUE = ["\n", "\r\n", "\n" * 7, " ", " \\\n", "'", '"', "|", ":", "=", "@", "é", "{TOKEN}"]
fragments = st.builds(
    lambda text, cut: text[cut:] if cut > 0 else text[: cut or None],
    st.sampled_from(TEXTS),
    st.integers(-20, 20),
)
jumbles = st.lists(fragments | st.sampled_from(GLUE), max_size=10).map("".join)


@given(jumbles)
@settings(derandomize=True, max_examples=300, deadline=None)
def test_redacted_text_keeps_its_lines_and_holds_nothing_to_find(text):
    redacted = DETECTOR.redact(text)
    assert DETECTOR.find(redacted) == []
    assert redacted.count("\n") == text.count("\n")
    offsets = [offset for found in DETECTOR.find(text) for offset in (found.start, found.end)]
    assert offsets == sorted(offsets)


@given(st.lists(st.sampled_from(["word ", "\n", "\n\n", "X", "X\nX"]), max_size=80).map("".join))
@settings(derandomize=True, max_examples=500, deadline=None)
def test_the_second_look_covers_the_paragraphs_near_every_mask(shape):
    lines = [line and f"{line}<{number}>" for number, line in enumerate(shape.split("\n"))]
    text = "\n".join(lines)
    findings = [Finding(*x.span(), "x", "{TOKEN}") for x in re.finditer("X", text)]
    excerpt = masked_context(text, findings)
    assert "X" not in excerpt
    marked = [number for number, line in enumerate(lines) if "X" in line]
    for paragraph in text.split("\n\n"):
        numbers = [*map(int, re.findall(r"<(\d+)>", paragraph))]
        if any(abs(number - mark) <= NEAR_LINES for number in numbers for mark in marked):
            assert paragraph.strip("\n").replace("X", "{TOKEN}") in excerpt


def test_the_second_look_leaves_out_distant_paragraphs():
    text = "far\n\n" + "near\n" * 9 + "X\n" + "near\n" * 9 + "\nfar"
    finding = Finding(text.index("X"), text.index("X") + 1, "x", "{TOKEN}")
    assert masked_context(text, [finding]).split() == ["near"] * 9 + ["{TOKEN}"] + ["near"] * 9


def test_a_batch_reads_each_text_on_its_own():
    texts = ["", "mysql \\", " -pNotAnArgument1", *TEXTS, ""]
    assert DETECTOR.redact_each(texts) == [DETECTOR.redact(text) for text in texts]
    found = {index: DETECTOR.find(text) for index, text in enumerate(texts) if DETECTOR.find(text)}
    assert found
    assert DETECTOR.find_each(texts) == found


def test_a_key_in_a_quotation_keeps_its_margin():
    text, _ = fill("> -----BEGIN ‹›PRIVATE KEY-----\n> ‹base64 64›\n> -----END PRIVATE KEY-----\n")
    assert DETECTOR.redact(text) == "> {PRIVATE_KEY_REDACTED}\n> \n> \n"


def test_a_finding_says_whether_it_is_a_flag():
    text, _ = fill("THM{‹hex 32›} ghp_‹alnum 36›")
    assert [found.is_flag for found in DETECTOR.find(text)] == [True, False]


def test_a_mask_does_not_make_its_neighbour_a_secret():
    text, _ = fill("ghp_‹alnum 36› ‹alnum 30›")
    assert DETECTOR.redact(text) == "{TOKEN}" + text[40:]


@pytest.mark.parametrize("link", ["dapi‹hex 32›", "AKIA‹upper 16›"])
def test_a_chain_of_tokens_does_not_cost_a_pass_for_each(link):
    text, _ = fill(f"before\n{link * 500}\nafter")
    passes = list(DETECTOR.passes(text))
    assert len(passes) < 10
    assert MASK_PATTERN.sub("", passes[-1][1]) == "before\n\nafter"


def test_a_chain_of_lines_does_not_cost_a_pass_for_each():
    detector = Detector([{"name": "next", "pattern": r"(?:\A|\}\n)(x)"}])
    passes = list(detector.passes("x\n" * 500))
    assert len(passes) < 20
    assert passes[-1][1] == "{REDACTED}" + "\n" * 500


def test_a_rule_that_matches_only_line_breaks_masks_nothing():
    assert Detector([{"name": "gap", "pattern": r"\s+"}]).redact("a\n  b") == "a\n  b"


def test_an_endless_command_is_read_once(monkeypatch):
    read = []

    def counted(text, position):
        for word in words.arguments(text, position):
            read.append(word)
            yield word

    monkeypatch.setattr("fieldvault.guard.detect.readers.commands.arguments", counted)
    DETECTOR.find("mysql \\\n" * 5000)
    assert 4000 < len(read) < 6000


@pytest.mark.parametrize(
    "shape",
    [
        "PARTNER_API=«‹alnum 32›»",
        "curl -H 'X-Partner: «‹alnum 32›»' host",
        '{"partner": "«‹urlsafe 43›»", "retries": 3}',
        "export BILLING='«‹hex 32›»'",
        "acme.upstream = «‹base64 43›=»",
        "./deploy --partner «‹alnum 40›» --yes",
        "https://example.com/v1?partner=«‹alnum 32›»&page=2",
        'os.environ["PARTNER"] = "«‹alnum 32›»"',
        "PARTNER=«qoav‹digits 1›ixeku‹digits 1›ubwaoz‹digits 1›yefiajo»",
        "PARTNER ?= «‹alnum 32›»",
        "ENV PARTNER «‹alnum 32›»",
        "./deploy --base ‹hex 40› --partner «‹alnum 40›»",
        "PARTNER=«acme_live_‹hex 32›»",
        "PRODUCT=«‹hex 5›-‹hex 5›-‹hex 5›-‹hex 5›-‹hex 5›»",
    ],
)
def test_a_strict_detector_hides_any_random_string_beside_a_name(shape):
    text, [secret] = fill(shape)
    assert DETECTOR.redact(text) == text
    assert STRICT.redact_each([text]) == [text.replace(secret, "{SECRET}")]


@pytest.mark.parametrize(
    "shape",
    [
        "BASE=‹hex 40›",
        "left: ‹hex 64›",
        "md5: ‹hex 32›",
        'ETag: "‹hex 32›"',
        '"integrity": "sha512-‹base64 86›=="',
        "X-Request-Id: ‹alnum 32›",
        '"userId": "‹alnum 28›"',
        "tenant: ‹uuid›",
        "last: msg_‹alnum 24›",
        "PublicKey = ‹base64 43›=",
        "deploy: AAAAC3NzaC1lZDI1NTE5‹base64 48›",
        "ED25519 key fingerprint is SHA256:‹base64 43›.",
        '"NextToken": "‹alnum 60›"',
        "factory = AbstractSingletonProxyFactoryBean2",
        "output: build/static/js/main.‹hex 20›.js",
        "Controlled By:  ReplicaSet/coredns-‹hex 10›",
        "kubernetes.io/hostname=gke-c1-pool-1-‹hex 8›-x7k2",
        "subnet: subnet-‹hex 17›",
        '"react": "19.0.0-rc-‹hex 8›-20241029",',
        "wheel = cp312-cp312-manylinux_2_17_x86_64",
        "format = VK_FORMAT_A2B10G10R10_UNORM_PACK32",
        "i=t.left+d+p+f+e.collisionWidth-o-a;",
        'DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"',
        "‹alnum 32›",
    ],
)
def test_a_strict_detector_leaves_hashes_ids_and_public_keys(shape):
    text, _ = fill(shape)
    assert STRICT.redact(text) == text


def test_the_settings_add_rules_and_exceptions(workspace):
    plain = rules_digest(workspace.settings)
    workspace.configure("""
        [redaction]
        exceptions = ['demo\\d+']
        rules = [{name = "ticket", pattern = 'пропуск (\\w+)', mask = "{TOKEN}"}]
    """)
    detector = detector_for(workspace.settings)
    texts = ["\ud800 пропуск a17", "mysql -pdemo1", "mysql -pdemo1x"]
    expected = ["\ud800 пропуск {TOKEN}", "mysql -pdemo1", "mysql -p{REDACTED}"]
    assert detector.redact_each(texts) == expected
    assert rules_digest(workspace.settings) != plain


def test_a_rule_that_matches_masks_leaves_them_whole():
    assert (
        Detector([{"name": "loud", "pattern": "[A-Z]{4,}"}]).redact("a LOUD b") == "a {REDACTED} b"
    )


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"pattern": "a"}, "Rule 1 .*name"),
        ({"name": "mine", "pattern": "(a"}, r"Rule mine .*missing \)"),
        ({"name": "mine", "pattern": "(?<=a)b"}, "no look-around"),
        ({"name": "mine", "pattern": "a*"}, "empty text"),
        ({"name": "mine", "pattern": "a", "mask": "***"}, "mask"),
        ({"name": "mine", "pattern": "a", "patern": "b"}, "patern"),
        ({"name": "mine", "pattern": "a", "catches": "b"}, "does not catch"),
        ({"name": "mine", "pattern": "a", "leaves": "a"}, "`leaves` sample"),
    ],
)
def test_a_bad_rule_is_refused_with_its_cause(rule, message):
    with pytest.raises(BadInput, match=message):
        Detector([rule])


def test_a_bad_exception_is_refused_with_its_place():
    with pytest.raises(BadInput, match=r"Entry 2 of redaction\.exceptions"):
        Detector(exceptions=["a", "[b"])


def test_the_digest_loads_no_rules():
    program = (
        "import sys; from fieldvault.guard.detect import rules_digest;"
        "from fieldvault.schemas.settings import load_settings; rules_digest(load_settings());"
        "sys.exit('re2' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
