"""The prompts of shells and of interactive tools."""

import re
from typing import NamedTuple


class Prompt(NamedTuple):
    sample: str  # the tests hold each pattern to its sample
    pattern: str
    shell: str = "bash"
    program: str = ""  # the tool that reads the line, where that is not a shell
    doubtful: bool = False  # also starts comments, quotations or output: what follows must convince


class PromptedLine(NamedTuple):
    start: int
    end: int  # of the prompt
    written: str  # the prompt, without the spaces around it
    prompt: Prompt


_NAME = r"[\w.-]{1,64}+"
_USER = rf"[\w.\\$|-]{{1,64}}+[@㉿💀]{_NAME}(?:@{_NAME})?+"
_PATH = r"[~/][^\s$#%>❯]{0,200}+"
_BRACKETS = r"\[[^\n\]]{1,200}+\]"
_STATUS = r"(?: ?(?:git:)?[(\[][^\n()\[\]]{1,80}+[)\]]){0,2}"  # a branch, an exit code
_SIGN = r" ?[$#%>❯»][ \t]"
_PS_PATH = r"(?: ?(?:[A-Za-z.]++:|[/\\~])[^\n<>]{0,260}+| )?"

# The first that matches wins.
PROMPTS = (
    Prompt("$ ", r"\$[ \t]"),
    Prompt(
        "└─$ ",
        rf"(?:┌[^\n└]{{1,200}}+)?[└╰┗][─━╼]*+ ?(?:[(\[][^\n)\]]{{1,40}}+[)\]] ?|{_USER} )?"
        r"(?:[$#%❯➤λ]|[○±] |(?<=╰─)>)",
    ),
    Prompt("╰─ ", r"╰─ (?=[a-z./]|[A-Z]\w*+=)|└─\[\$\](?: <[^\n<>]{0,80}+>)?"),
    Prompt("└─PS> ", r"└─++PS>", "powershell"),
    Prompt("me@web.local:~/My Notes$ ", rf"{_USER}(?:: ?| )[~/][^\n$#>]{{0,200}}+[$#]"),
    Prompt("me@mac notes % ", rf"{_USER}(?:[: ] ?[^\s$#%>(]{{1,200}}+|:)?{_STATUS}{_SIGN}"),
    Prompt(
        "[me@host notes]$ ",
        rf"\[{_USER}[^\n\]]{{0,200}}+\](?:[─-]?{_BRACKETS}){{0,4}}{_STATUS} ?[$#%]",
    ),
    Prompt("-bash-5.2$ ", r"-?(?:[a-z]{2,20}+-\d\.\d[$#%]|(?:ba|z|k|a)?sh[$#%][ \t])"),
    Prompt("alpine:~# ", rf"(?:(?:{_NAME})?+:{_PATH} ?|{_NAME} {_PATH} )[$#] "),
    Prompt("@me ➜ /src (main) $ ", rf"[\w@.-]{{1,64}}+ ➜ {_PATH}{_STATUS} [$#] "),
    Prompt("Mac:notes me$ ", rf"{_NAME}:[^\s$#]{{1,64}}+ \w++\$ "),
    Prompt("~/notes (main)> ", rf"(?=~){_PATH}{_STATUS}{_SIGN}"),
    Prompt("/app # ", rf"(?=/){_PATH} ?[$#] (?=[a-z./])"),
    Prompt(
        "➜  notes git:(main) ✗ ", rf"➜ (?: |(?=~|\S++ git:\())\S++(?<!:){_STATUS}(?: [✗✔])?(?: |$)"
    ),
    Prompt("notes on main ❯ ", r"(?:[~/\w][^\n❯]{0,80}+)?❯{1,3}+ "),
    Prompt(" me \ue0b0 ~ \ue0b0 ", r"(?:[^\n\ue0b0]{0,80}+\ue0b0){1,8}+ "),
    Prompt(r"C:\Users\me>", rf"(?:{_USER} )?[A-Za-z]:\\[^\n<>|*?\"]{{0,260}}+(?<![-= ])>", "cmd"),
    Prompt(
        r"*Evil-WinRM* PS C:\> ",
        rf"(?:[\\*]{{0,2}}+(?i:evil-winrm)[\w\\*-]{{0,8}}+ |(?:\[{_NAME}\]: ?){{1,2}})?"
        rf"PS{_PS_PATH}>>?|PV ?>",
        "powershell",
    ),
    Prompt("msf6 post(multi/x) > ", r"msf\d?(?: \w++ ?\([^\n()]++\))? ?>", "msf", "msfconsole"),
    Prompt("[msf](Jobs:0) >> ", r"\[msf\][^\n>]{0,200}+>>", "msf", "msfconsole"),
    Prompt(
        "meterpreter > ",
        r"meterpreter ?>|\(Meterpreter \d++\)\([^\n>]{1,260}+>",
        "msf",
        "meterpreter",
    ),
    Prompt("MariaDB [shop]> ", rf"mysql>|(?:MariaDB|MySQL) {_BRACKETS}>", "sql", "mysql"),
    Prompt("sqlite> ", r"sqlite>", "sql", "sqlite3"),
    Prompt("osquery> ", r"osquery>", "sql", "osqueryi"),
    Prompt("shop=# ", r"[a-z_]\w{0,62}+=[#>] ", "sql", "psql"),
    Prompt("SQL (sa  dbo@master)> ", r"SQL \([^\n()]++\)>", "sql", "impacket-mssqlclient"),
    Prompt("SQL> ", r"SQL>", "sql", "sql"),
    Prompt(r"smb: \docs\> ", r"smb: \\[^\n>]{0,260}+>", "repl", "smbclient"),
    Prompt("rpcclient $> ", r"rpcclient \$>", "repl", "rpcclient"),
    Prompt("lftp me@host:/> ", r"lftp [^\s>]{0,200}+>", "repl", "lftp"),
    Prompt("(gdb) ", r"\(gdb\) |gdb-peda\$|gef➤|pwndbg>", "repl", "gdb"),
    Prompt("(lldb) ", r"\(lldb\) ", "repl", "lldb"),
    Prompt("0:000> ", r"\d:(?:\d{3}| kd)> ", "repl", "windbg"),
    Prompt("[0x00401000]> ", r"\[0x[0-9a-f]{4,16}\]>", "repl", "radare2"),
    Prompt("mimikatz # ", r"mimikatz(?:\(\w++\))? #", "repl", "mimikatz"),
    Prompt("sliver (BLUE_FOX) > ", r"(?:\[\w++\] )?sliver(?: \(\w++\))? >", "repl", "sliver"),
    Prompt("(Empire: agents) > ", r"\(Empire[^\n()]{0,200}+\) >", "repl", "empire"),
    Prompt("[recon-ng][lab] > ", rf"\[recon-ng\](?:{_BRACKETS}){{1,2}} >", "repl", "recon-ng"),
    Prompt("ligolo-ng » ", r"(?:ligolo-ng|\[Agent : [^\n\]]{1,80}+\]) »", "repl", "ligolo-ng"),
    Prompt("127.0.0.1:6379> ", rf"{_NAME}:6379(?:\[\d++\])?>", "repl", "redis-cli"),
    Prompt(">>> ", r">>> (?=[a-z_\[(\"'\d])|In \[\d++\]: |\(Pdb\) ", "python", "python"),
    Prompt("irb(main):001> ", r"irb\(\w++\):[\d:]++>", "repl", "irb"),
    Prompt("php > ", r"php > ", "repl", "php"),
    Prompt("(local) pwncat$ ", r"pwncat\$ ", "repl", "pwncat"),
    Prompt("R1(config-if)# ", rf"{_NAME}\(config[\w-]*+\)#", "repl", "ios"),
    Prompt("ftp> ", r"(?P<named>[a-z][a-z0-9_-]{1,20}+)(?::[/\\][^\s>]*+)?> (?=[^\s<>])", "repl"),
    Prompt("% ", r"[#%>»›λ➜→➔➤▶❱⟩] |[$❯]>? ?(?=[a-z./])|#(?=[a-z]{2,20} -)", doubtful=True),
    Prompt("└─> ", r"(?:[└╰]─*+[>▶→]|#>|-> %|[\\$]\$|(?i:kali|cmd|shell) >) ", doubtful=True),
    Prompt(
        "kali% ", rf"(?:{_BRACKETS} ?[$#%>]|{_NAME} ?[$#%]) (?! )|[\w\\]{{1,64}}+>", doubtful=True
    ),
    # Any theme that shows a user or a home folder; also after output with no last line break.
    Prompt(
        "not found (me@host)-[~]$ ",
        r"[^\n@~]{0,200}+[@~][^\n$#%»➜➤]{0,200}+(?:[$%»➜➤]|(?<! )#) ",
        doubtful=True,
    ),
    Prompt("me@host$", rf"(?:{_USER}|~[\w./-]{{0,200}}+)[$#](?=[a-z.])", doubtful=True),
    # Cut short by readline in a narrow terminal.
    Prompt("<ww/html/uploads$ ", r"<[\w./@:~-]{1,200}+[$#] ", doubtful=True),
)

# The line break in front is found far faster than `^`, and the look-ahead turns away every ASCII
# line that has none of `#$%>` before any prompt is tried. Each prompt's group comes last, so that
# the engine can skip the prompt on its first character.
_ANY = re.compile(
    r"\n[ \t]*+(?=[\t -\"&-=?-~]*+[^\n]|\(|In \[)"
    r"(?:\((?!gdb|lldb|Pdb|Empire|Meterpreter)[\w./@: -]{1,60}+\) ?"  # an environment's name
    r"|\[[\w, /-]{0,30}+:\d\d[^\n\]]{0,20}+\] ){0,2}"  # or the time
    "(?:"
    + "|".join(f"(?:{prompt.pattern})(?P<_{index}>)" for index, prompt in enumerate(PROMPTS))
    + r")[ \t]*+",
    re.MULTILINE,
)
_BY_GROUP = {f"_{index}": prompt for index, prompt in enumerate(PROMPTS)}


def find_prompts(text: str) -> list[PromptedLine]:
    """Return each line that starts with a prompt."""
    lines = []
    for found in _ANY.finditer("\n" + text):
        prompt = _BY_GROUP[str(found.lastgroup)]
        if found["named"]:
            prompt = prompt._replace(program=found["named"])
        lines.append(PromptedLine(found.start(), found.end() - 1, found[0].strip(), prompt))
    return lines
