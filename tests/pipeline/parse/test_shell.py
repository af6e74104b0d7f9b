import pytest

from fieldvault.core.shell.templates import template_of


@pytest.mark.parametrize(
    ("command", "tools"),
    [
        ("sudo -u bob nmap x", "nmap"),
        ("sudo -Hu bob -- nmap x", "nmap"),
        ("sudo -l", "sudo"),
        ("proxychains nmap x", "nmap proxychains"),
        ("sudo proxychains4 -q -f a.conf timeout 5 nxc smb x", "netexec proxychains"),
        ("A=1 B='x y' env -u C nmap x", "nmap"),
        ("cat a | jq .", "cat jq"),
        ("ls | xargs -I{} -n 1 rm {}", "ls rm"),
        ("find . -exec grep -l x {} \\; | wc -l", "find grep wc"),
        ("echo 'a | b' \"c; d\" # e | f", "echo"),
        ("kill $(pgrep x) `cat pid` now", "kill pgrep cat"),
        ("diff <(sort a) b 2>&1 >out", "diff sort"),
        ("for i in a b; do curl $i; done", "curl"),
        ("cat <<EOF | tee a\nrm x\nEOF", "cat tee"),
        ("ffuf -u x \\\n  list", "ffuf"),
        ("/opt/impacket/GetNPUsers.py x", "impacket-getnpusers"),
        ("python3 -m http.server", "http.server"),
        ("python3.11 /opt/sqlmap.py -u x", "sqlmap"),
        ("python3.11 mine.py", "python3"),
        ("uv run --with x pytest", "pytest"),
        (".\\Rubeus.exe triage", "rubeus"),
        ('& "C:\\Program Files\\MFTECmd.exe" -f x', "mftecmd"),
        ("IEX (New-Object Net.WebClient).DownloadString(x)", "iex new-object"),
        ("./exploit.sh", "exploit.sh"),
        ("A=1", ""),
        ("", ""),
    ],
)
def test_tools_are_found_past_wrappers_and_along_pipes(tables, command, tools):
    assert tables.catalogue.tools_of(command) == tools.split()


@pytest.mark.parametrize(
    ("command", "template"),
    [
        ("nmap -p 80 10.10.11.5 192.0.2.1", "nmap -p {PORT} {TARGET_IP} {IP}"),
        ("curl dc.corp.htb/x a-b.local", "curl dc.{TARGET}/x {TARGET}"),
        ("nmap -p 80,443 x", "nmap -p 80,443 x"),
        ("snmpwalk x 1.3.6.1.2.1", "snmpwalk x 1.3.6.1.2.1"),
        ("cat ~/.local/a jail.local.bak", "cat ~/.local/a jail.local.bak"),
    ],
)
def test_a_template_drops_only_what_belongs_to_one_occasion(command, template):
    assert template_of(command) == template
