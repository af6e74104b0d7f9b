import pytest

PYTHON = """\
import os, requests as r
from Crypto.Cipher import AES

def main():
    '''
    >>> main()
    '''
    # curl -s x
    token = get_token_from_server()"""

SCRIPTS = [
    ("py", PYTHON, "python", ["Crypto", "requests"]),
    ("sh", "#!/usr/bin/env zsh\nls -la", "bash", []),
    ("php", "<?php system($_GET['c']); ?>", "php", []),
    ("js", "Java.perform(() => {});", "javascript", ["frida"]),
    ("js", "const a = require('axios');\nlet b = a();", "javascript", ["axios"]),
    ("c", "#include <stdio.h>\n#include <pcap.h>\nint main() {}", "c", ["pcap"]),
    ("c++", "#include <iostream>\nint main() {\n  std::cout << 1;\n}", "cpp", []),
    ("golang", 'package main\nimport (\n\t"fmt"\n\t"net/http"\n)', "go", ["net/http"]),
    ("rs", "use serde::Serialize;\nfn main() {}", "rust", ["serde"]),
    ("rb", "require 'socket'\nputs 1", "ruby", ["socket"]),
    ("ps1", "function Get-A {\n  param($x)\n  Import-Module Az\n}", "powershell", ["Az"]),
]


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize(("label", "code", "language", "libraries"), SCRIPTS)
def test_a_script_is_stored_unchanged(parse, labelled, label, code, language, libraries):
    document = parse(f"# T\n\nIt does this:\n\n```{label * labelled}\n\n{code}\n```\n")
    [script] = document.scripts
    assert (script.code, script.language, script.libraries) == (code, language, libraries)
    assert (script.line, script.section, script.purpose) == (7, 1, "It does this:")
    assert document.commands == []


def test_a_script_printed_in_a_session_ends_at_the_next_prompt(parse):
    document = parse(f"```\n└─$ cat a.py\n{SCRIPTS[1][1]}\n\n┌──(kali㉿kali)-[~]\n└─$ id\n```")
    assert [script.code for script in document.scripts] == [SCRIPTS[1][1]]
    assert [command.text for command in document.commands] == ["cat a.py", "id"]


@pytest.mark.parametrize(
    ("label", "block"),
    [("python", "one line"), ("json", '{\n"a": 1\n}'), ("", "import duties\nare due"), ("c", "")],
)
def test_other_blocks_are_not_scripts(parse, label, block):
    assert parse(f"```{label}\n{block}\n```").scripts == []
