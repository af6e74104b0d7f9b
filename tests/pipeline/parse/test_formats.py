import subprocess
import sys

import pytest

from fieldvault.schemas import formats


@pytest.mark.parametrize("each", formats.FORMATS, ids=lambda each: each.name)
def test_each_suffix_names_one_format_whatever_its_case(each):
    for suffix in each.suffixes:
        assert formats.format_of(f"a.b/Note{suffix.upper()}") is each
        assert formats.format_of(f"a{suffix}/note") is None


def test_the_scanner_loads_no_parser():
    script = "import sys, fieldvault.pipeline.sources.files; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "fieldvault.schemas.formats" in loaded
    assert not [name for name in loaded if name.startswith("fieldvault.pipeline.parse")]


def test_a_verbatim_file_is_one_block_with_its_own_lines(parse, monkeypatch):
    monkeypatch.setitem(formats._BY_SUFFIX, ".sh", formats.Format("x", (".sh",), verbatim=True))
    document = parse("# Copy the photos\nrsync -a photos/ backup/\n", "copy.sh")
    assert [(c.line, c.purpose) for c in document.commands] == [(2, "Copy the photos")]
    assert document.title == "copy"
