"""What a command is for, and commands inside sentences."""

import pytest

TAR = "```\ntar xf a.tgz\n```\n"


@pytest.fixture
def purposes(parse):
    return lambda note: {command.text: command.purpose for command in parse(note).commands}


@pytest.mark.parametrize(
    "noise",
    [
        "Output:",
        "**Example:**",
        "Run the following command:",
        "{: .wrap }",
        '=== "Linux"',
        '{% tab title="Linux" %}',
        '<TabItem value="linux" label="Linux">',
        "!!! example",
        ":::tip",
        "Kali Terminal",
        "https://example.org/tar",
        "---",
        "| a cell | another |",
    ],
)
def test_what_says_nothing_is_looked_past(purposes, noise):
    assert purposes(f"Unpack it:\n\n{noise}\n\n{TAR}") == {"tar xf a.tgz": "Unpack it:"}
    assert purposes(f"{noise}\n\n{TAR}") == {"tar xf a.tgz": ""}


@pytest.mark.parametrize(
    ("note", "purpose"),
    [
        (f"{TAR}\nUnpacks the archive.", "Unpacks the archive."),
        (f"## Unpack an archive\n{TAR}\nLunch was late.", "Unpack an archive"),
        (f"## Everyday work\n{TAR}\nThis unpacks it.", "This unpacks it."),
        (f"{TAR}\nThen list the files:\n```\nls -l\n```", ""),
        (f"{TAR}\n## Next\nAnother topic.", ""),
        (f"```\ndu -sh .\n```\nThis sums sizes.\n{TAR}\nThis unpacks it.", "This unpacks it."),
        (f"We unpack with `tar`.\n\nIt takes a minute.\n{TAR}", "We unpack with `tar`."),
        (f"Unpack it:\n```\nunzip a.zip\n```\nor\n{TAR}", "Unpack it:"),
        (f"{'Long ago. ' * 40}Unpack it:\n{TAR}", f"{'Long ago. ' * 29}Unpack it:"),
        (
            "Intro\n```\n$ id\nroot\n\nunpacking the loot\n\n$ tar xf a.tgz\n```",
            "unpacking the loot",
        ),
        ("Unpack it:\ntar xf a.tgz", None),
    ],
)
def test_the_sentence_that_explains_is_found_on_either_side(purposes, note, purpose):
    assert purposes(note).get("tar xf a.tgz") == purpose


def test_filler_does_not_inherit_the_purpose_of_its_block(purposes):
    note = "Find setuid programs:\n```\n$ id\nroot\n$ cd /; ls -la\n$ find / -perm -4000\n```"
    assert purposes(note) == {
        "id": "",
        "cd /; ls -la": "",
        "find / -perm -4000": "Find setuid programs:",
    }
    assert purposes("We got in:\n```\n$ id\nroot\n```") == {"id": ""}
    assert purposes("List hidden files:\n```\n$ ls -a\n```") == {"ls -a": "List hidden files:"}


def test_a_long_session_moves_on_from_its_introduction_unless_that_names_the_program(purposes):
    copies = "".join(f"$ cp {number} b\n" for number in range(5))
    found = purposes(f"Copy them, then scan with Nmap:\n```\n{copies}$ nmap -F x\n```")
    assert [bool(purpose) for purpose in found.values()] == [True] * 3 + [False] * 2 + [True]


@pytest.mark.parametrize(
    ("command", "sentence"),
    [
        ("mdadm --manage /dev/md0 --add /dev/sdc1", "I had to run `{}` to rebuild."),
        ("tar xf a.tgz", "Run `{}` and wait."),
        ("df -h", "Use `{}` to see what is full."),
        ("git stash", "Before pulling,\nrun `{}` once."),
        ("Get-Service -Name sshd", "See whether it is up with `{}`, e.g. after a reboot."),
    ],
)
def test_a_command_in_a_sentence_has_that_sentence_as_its_purpose(purposes, command, sentence):
    sentence = sentence.format(command)
    found = purposes(f"The disk failed. {sentence} It took an hour.")
    assert found == {command: sentence.replace("\n", " ")}


@pytest.mark.parametrize(
    "code",
    [
        *("nmap", "docker pull", "tail -n", "-sV --open", "Domain Admins", "git log ...", "a = b"),
        *("echo 'open", "permission denied", "/etc/my files", "SELECT a FROM b", "cat a |"),
    ],
)
def test_a_name_or_a_fragment_in_a_sentence_is_no_command(purposes, code):
    assert purposes(f"The article mentions `{code}` twice.") == {}


def test_a_command_that_a_sentence_quotes_from_its_block_is_stored_once(parse):
    [command] = parse(f"Unpack with `tar xf a.tgz` like so:\n{TAR}").commands
    assert command.line == 3
