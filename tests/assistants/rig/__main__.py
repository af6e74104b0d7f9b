"""Run the real assistants against the product and a scripted model.

    python -m tests.assistants.rig [CLIENT [SCENARIO...]]

Each client is installed from its maker's npm package. It then runs with a scratch home and a
made-up key, in a network namespace that has only loopback and the mock. This needs Linux, npm,
git, zsh, `unshare` and `ip`. A run fails if a scenario fails, or if a known limit no longer does.

CLIENT_VERSION  another release than the one in clients.py, such as `latest`
RIG_CACHE       where clients are installed; each scenario's files stay in its `work/`
"""

import os
import socket
import subprocess
import sys
from pathlib import Path

from tests.assistants.rig.box import Box
from tests.assistants.rig.clients import CLIENTS
from tests.assistants.rig.scenarios import SCENARIOS

CACHE = Path(os.environ.get("RIG_CACHE") or Path.home() / ".cache/fieldvault-assistants").resolve()
PRODUCT = Path(sys.executable).parent


def install(client):
    version, folder = os.environ.get("CLIENT_VERSION", client.version), CACHE / client.name
    manifest = folder / "node_modules" / client.package / "package.json"
    if not manifest.exists() or f'"version": "{version}"' not in manifest.read_text():
        npm = ["npm", "install", "--prefix", folder, f"{client.package}@{version}"]
        subprocess.run(npm, check=True, stdout=sys.stderr)


def isolate():
    """Start this program again with no network."""
    namespace = ["unshare", "--net", *["--map-root-user"] * (os.getuid() != 0)]
    script = 'ip link set lo up && RIG_ISOLATED=1 exec "$@"'
    os.execvp("unshare", [*namespace, "sh", "-c", script, "sh", *sys.orig_argv])


def new_box(label, name):
    client = CLIENTS[label]
    program = CACHE / client.name / "node_modules/.bin" / client.name
    return Box(CACHE / "work" / label / name, client, program, PRODUCT)


def attempt(label, name):
    """Run one scenario, and return its verdict and its fault."""
    box, scenario, fault = new_box(label, name), SCENARIOS[name], ""
    try:
        scenario.run(box, box.client)
    except (AssertionError, subprocess.TimeoutExpired) as error:
        fault = " ".join(str(error).split())[:240] or "failed"
    finally:
        box.tool("vault secret lock")  # ends the guard's agent
    if not (limit := scenario.limits.get(box.client.name)):
        return "FAIL" if fault else "ok", fault
    return "limit" if limit in fault else "FAIL", fault or "this known limit now holds"


def run_client(label, chosen):
    """Print a line for each scenario, and return how many failed."""
    box = new_box(label, "version")
    print(label, box.execute([box.program, "--version"])[1].strip().splitlines()[-1], flush=True)
    names = chosen or [name for name, each in SCENARIOS.items() if box.client.name in each.clients]
    verdicts = []
    for name in names:
        verdict, fault = attempt(label, name)
        print(f"{verdict:6}{name:20}{fault}".rstrip(), flush=True)
        verdicts.append(verdict)
    hold, limits, failures = map(verdicts.count, ("ok", "limit", "FAIL"))
    print(f"{hold} hold, {limits} known limits, {failures} fail\n")
    return failures


def main(arguments):
    labels, chosen = arguments[:1] or list(CLIENTS), arguments[1:]
    if not (set(labels) <= CLIENTS.keys() and set(chosen) <= SCENARIOS.keys()):
        return f"{__doc__}\nClients: {' '.join(CLIENTS)}\nScenarios: {' '.join(SCENARIOS)}"
    if "RIG_ISOLATED" not in os.environ:
        for label in labels:
            install(CLIENTS[label])
        isolate()
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        return "The namespace has more than loopback."
    return bool(sum(run_client(label, chosen) for label in labels))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
