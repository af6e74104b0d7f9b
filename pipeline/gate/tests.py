"""Does the user's own test command accept the candidate?"""

import os
import subprocess

from fieldvault.core.text import decode
from fieldvault.guard.detect import detector_for
from fieldvault.pipeline.gate import FORCE, Candidate, Verdict
from fieldvault.pipeline.store.joined import joined
from fieldvault.schemas.store import DATABASE

_PLACEHOLDER = "{candidate}"
_TIMEOUT_SECONDS = 1800
_LINES_SHOWN = 30
_HINT = f"Mend what the test found, or change gate.test_command. {FORCE}"


def check(candidate: Candidate) -> Verdict:
    command = candidate.plan.settings.values["gate.test_command"]
    if not command:
        return Verdict(True, "No test command is set.")
    database = str(joined(candidate.folder, candidate.folder.with_name("joined")) / DATABASE)
    placed = [word.replace(_PLACEHOLDER, database) for word in command]
    try:
        done = subprocess.run(
            placed if placed != command else [*command, database],
            env={**os.environ, "VAULT_CANDIDATE": database},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )
    except OSError as error:
        return Verdict(False, f"{command[0]} cannot be run: {error.strerror}.", _HINT)
    except subprocess.TimeoutExpired:
        return Verdict(False, f"The test command ran past {_TIMEOUT_SECONDS} seconds.", _HINT)
    if done.returncode == 0:
        return Verdict(True, "The test command passed.")
    output = detector_for(candidate.plan.settings).redact(decode(done.stdout))
    ending = "\n".join(output.strip().splitlines()[-_LINES_SHOWN:])
    return Verdict(False, f"The test command exited with {done.returncode}.\n{ending}\n", _HINT)
