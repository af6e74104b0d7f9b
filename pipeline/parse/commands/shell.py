"""What one command line runs, and its template. Nothing here is ever executed."""

import re

from fieldvault.pipeline.parse.tables import EVERYDAY, Tables

MAX_SCANNED_CHARACTERS = 8192  # tools past this point of a command are not looked for

# Programs that run another: their options that take a value, and their operands before it.
_WRAPPERS: dict[str, tuple[str, int]] = {
    "sudo": ("-u -g -h -p -C -D -R -T -U --user --group", 0),
    "doas": ("-u -C", 0),
    "env": ("-u -C --unset --chdir", 0),
    "proxychains": ("-f", 0),
    "xargs": ("-I -n -P -L -d -a -s -E -J", 0),
    "parallel": ("-j -n -N -S", 0),
    "sshpass": ("-p -f -d -P", 0),
    "timeout": ("-s -k", 1),
    "faketime": ("", 1),
    "flock": ("-w", 1),
    "taskset": ("", 1),
    "nice": ("-n", 0),
    "ionice": ("-c -n", 0),
    "watch": ("-n", 0),
    "rlwrap": ("-f -H -S", 0),
    "stdbuf": ("-i -o -e", 0),
    "time": ("-f -o", 0),
    **dict.fromkeys(
        ("busybox", "builtin", "command", "exec", "nohup", "npx", "setsid", "torsocks", "uvx"),
        ("", 0),
    ),
}
_RUNNERS = {"uv": "run", "poetry": "run", "pipx": "run", "pipenv": "run", "bundle": "exec"}
_INTERPRETER = re.compile(r"python[\d.]*|py|ruby|perl|php|node|java|mono|(?:ba|z)?sh")
_BEFORE_COMMAND = {"!", "{", "}", "do", "then", "else", "elif", "if", "while", "until"}
_NO_COMMAND = {"for", "foreach", "case", "select", "function", "done", "fi", "esac", "[", "[["}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
_NAME = re.compile(r"(?=[\d_.+-]*[^\W\d_])\w[\w.+-]{0,63}")
_SCRIPT_SUFFIX = re.compile(r"\.(?:py|sh|pl|rb|ps1|jar|bat)$")
_SYNTAX = re.compile(r"""[|;&()<>`'"\\#\n‘“]""")
_LINE_JOIN = re.compile(r"[\\`^]\n")
_TOKEN = re.compile(
    r"""(?P<comment>\#.*)
    | (?P<here_document><<-?[ ]?['"\\]?[A-Za-z_]\w*['"]?)
    | (?P<redirection>(?:\d?>>?|&>>?|<{1,3})(?!\()(?:&[\d-]|[ ]?[^\s|;&()<>]*+>?))
    | (?P<opening>[$<>]?\(|`)
    | (?P<separator>[|;&\n)])
    | (?P<word>(?:[^\s|;&()<>`'"\\$‘“]++ | '[^']*+' | "(?:[^"\\]++|\\.)*+" | ‘[^‘’]*+’ | “[^“”]*+”
        | \\. | \$(?!\() | ['"])++)""",
    re.VERBOSE,
)
_MAY_HAVE_PLACE = re.compile(r"\.(?:\d|htb|thm|vl|lab|local)|-p \d")
_PLACES = re.compile(
    r"""(?<![\w.])(?:
      (?P<TARGET_IP>10\.(?:10|129)(?:\.\d{1,3}){2})(?!\w|\.\d)
    | (?P<IP>\d{1,3}(?:\.\d{1,3}){3})(?!\w|\.\d))
    | (?<![\w-])(?P<TARGET>[\w-]++\.(?:htb|thm|vl|lab|local))(?![\w-]|\.\w)
    | (?<=\s-p\ )(?P<PORT>\d{1,5})(?!\S)""",
    re.VERBOSE,
)


def tools_of(command: str, tables: Tables) -> list[str]:
    """Canonical names: the command's own tool, then those along its pipes and substitutions."""
    tools: list[str] = []
    wrappers: list[str] = []
    for words in _simple_commands(command[:MAX_SCANNED_CHARACTERS]):
        if tool := _tool(words, tables, wrappers):
            tools.append(tool)
    # People look for what they ran through proxychains, but not for what they ran through sudo.
    if wrappers:
        tools += (name for name in wrappers if tables.tools.get(name, EVERYDAY) != EVERYDAY)
    return list(dict.fromkeys(tools)) if len(tools) > 1 else tools


def template_of(command: str) -> str:
    """The command with the addresses, lab hosts and port of one occasion taken out."""
    if not _MAY_HAVE_PLACE.search(command):
        return command
    return _PLACES.sub(lambda place: f"{{{place.lastgroup}}}", command)


def tool_name(word: str, tables: Tables) -> str:
    """`/opt/GetNPUsers.py` or `nxc` as the tables name it; "" if no program has such a name."""
    name = word.lower()
    if name in tables.tools:
        return tables.aliases.get(name, name)
    name = name.strip("'\"").replace("\\", "/").rpartition("/")[2].removesuffix(".exe")
    stem = _SCRIPT_SUFFIX.sub("", name)
    if name not in tables.aliases and (stem in tables.tools or stem in tables.aliases):
        name = stem
    return tables.aliases.get(name) or (name if _NAME.fullmatch(name) else "")


def is_known(word: str, tables: Tables) -> bool:
    name = tool_name(word, tables)
    return name in tables.tools or name in _WRAPPERS


def _simple_commands(command: str) -> list[list[str]]:
    """The words of each program's invocation, in the order in which they begin."""
    if not _SYNTAX.search(command):
        return [command.split()]
    current: list[str] = []
    commands = [current]
    outer: list[list[str]] = []
    in_backticks = here_document = False
    source = _LINE_JOIN.sub(" ", command)
    for token in _TOKEN.finditer(source):
        kind, text = token.lastgroup, token[0]
        if kind == "word" and text not in ("-exec", "-execdir"):
            current.append(text)
        elif kind == "here_document":
            here_document = True
        elif text == "\n" and here_document:
            break
        elif text == ")" or (text == "`" and in_backticks):
            current, in_backticks = outer.pop() if outer else [], False
        elif kind in ("opening", "separator", "word"):
            if kind == "opening":
                outer.append(current)
                in_backticks = text == "`"
            current = []
            if text != "(" or not source[token.start() - 1 : token.start()].isalnum():
                commands.append(current)  # the arguments of `f(x)` run nothing
    return commands


def _tool(words: list[str], tables: Tables, wrappers: list[str]) -> str:
    position, wrapper = 0, ""
    while position < len(words):
        word, position = words[position], position + 1
        following = words[position] if position < len(words) else ""
        if word in _BEFORE_COMMAND or _ASSIGNMENT.match(word):
            continue
        if following == "=":  # PowerShell: `$x = Get-Item` runs something, `$x = 'a'` does not
            position += 1
            if "".join(words[position : position + 1])[:1].isalpha():
                continue
            break
        if word in _NO_COMMAND:
            break
        name = tool_name(word, tables)
        if name in _WRAPPERS:
            position = _past_options(words, position, *_WRAPPERS[name])
        elif _RUNNERS.get(name) == following:
            position = _past_options(words, position + 1, "--with --python -p", 0)
        elif _INTERPRETER.fullmatch(name):
            return _interpreted(words[position:], tables) or name.partition(".")[0]
        else:
            return name or wrapper
        wrappers.append(wrapper := name)
    return wrapper


def _past_options(words: list[str], position: int, valued: str, operands: int) -> int:
    while position < len(words) and (option := words[position]).startswith("-"):
        # `-u` takes the next word, and so does `-Hu`; `-ubob` and `-I{}` hold their own.
        letters = [option] if option[1:2] == "-" else [f"-{letter}" for letter in option[1:]]
        taking = [letter in valued.split() for letter in letters]
        position += 2 if taking[-1:] == [True] and not any(taking[:-1]) else 1
    return position + operands


def _interpreted(arguments: list[str], tables: Tables) -> str:
    """The module that `python -m` runs, or a script that the tables know."""
    for position, argument in enumerate(arguments):
        if argument == "-m" and arguments[position + 1 :]:
            return tool_name(arguments[position + 1], tables)
        if argument in ("-c", "-e", "-r"):
            break
        if not argument.startswith("-"):
            name = tool_name(argument, tables)
            return name if tables.tools.get(name, EVERYDAY) != EVERYDAY else ""
    return ""
