import tomllib
from collections import Counter

import pytest

from fieldvault.core.errors import BadInput
from fieldvault.core.text import spelling_key
from fieldvault.pipeline.parse.tables import BUILT_IN, load_tables, tables_for
from fieldvault.schemas.catalogue import EVERYDAY
from fieldvault.schemas.settings import load_settings
from tests.support import REPOSITORY


def test_the_tables_fill_every_category_of_the_contract(tables):
    assert set(tables.tools.values()) == set(tables.categories)
    assert " ".join(tables.categories) == (
        "recon web ad smb wifi privesc creds shells pivot database pwn reversing crypto_tools"
        " mobile emulation blockchain hardware dfir log_analysis network_forensics disk_forensics"
        " memory_forensics malware cloud_forensics osint misc"
    )
    assert sum(category != EVERYDAY for category in tables.tools.values()) >= 250
    assert len(tables.techniques) >= 100


def test_no_built_in_name_has_two_meanings(tables):
    techniques = tomllib.loads(BUILT_IN[1].read_text(encoding="utf-8"))
    files = (REPOSITORY / "schemas/catalogue/programs").glob("*.tsv")
    rows = [row for file in files for row in file.read_text(encoding="utf-8").splitlines()]
    names = [name for row in rows if row[0] != "\t" for name in row.split("\t")[0].split(", ")]
    assert set(names) == {*tables.tools, *tables.aliases}
    assert [name for name, count in Counter(names).items() if count > 1] == []
    for entries in techniques["techniques"].values():
        for name, tags in entries.items():
            assert {tables.spellings[spelling_key(tag)] for tag in (name, *tags)} == {name}


def test_a_users_file_adds_and_moves_entries(tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text(
        '[categories.deploy]\ndescription = "Shipping"\ntools = ["Shipit", "curl", "nc"]\n'
        '[aliases]\nshipit = ["si"]\n[techniques.web]\n"Cache Deception" = ["wcd"]\n',
        encoding="utf-8-sig",
    )
    tables = load_tables([file])
    assert tables.catalogue.tools_of("si now | nc x") == ["shipit", "nc"]
    assert (tables.tools["curl"], tables.tools["ffuf"]) == ("deploy", "web")
    assert tables.spellings["wcd"] == tables.spellings["cachedeception"] == "Cache Deception"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        ("[categories", "at end of document"),
        ("[tools]", "has the key 'tools'"),
        ('[categories.web]\ntools = "a"', "categories.web.tools must be a list"),
        ("[aliases]\na = [1]", "each entry of aliases.a must be text"),
        ("techniques = 1", "techniques must be a table"),
    ],
)
def test_a_bad_table_is_named_with_its_cause(tmp_path, content, cause):
    file = tmp_path / "mine.toml"
    if content:
        file.write_text(content)
    with pytest.raises(BadInput, match=f"mine.toml.*{cause}"):
        load_tables([file])


def test_tables_are_loaded_again_only_when_a_users_file_changes(tmp_path):
    file = tmp_path / "mine.tsv"
    settings = load_settings().overriding({"index.tables": [str(file)]})
    file.write_text("shipit\tdeploy\tship a release\n")
    assert tables_for(settings) is tables_for(settings)
    file.write_text("shipit\tdeploy\tship a package\n")
    assert tables_for(settings).catalogue.purposes["shipit"] == "ship a package"


def test_programs_that_are_like_each_other_share_all_their_options(tmp_path):
    file = tmp_path / "mine.tsv"
    file.write_text("a\tx\tone\n\tlike b\n\t-a\tfirst\nb\tx\ttwo\n\tlike a\n\t-b\tsecond\n")
    catalogue = load_tables([file]).catalogue
    assert catalogue.options("a").keys() == catalogue.options("b").keys() == {"-a", "-b"}
