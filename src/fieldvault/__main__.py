"""`vault`, `fieldvault` and `python -m fieldvault`: the start, which is most of a search's time."""

import sys

from fieldvault.core.startup import Importing


def main() -> None:
    if sys.argv[1:2] == ["secret"]:  # a script may swap it for `vaultmcp`
        from fieldvault.compat import vaultmcp

        sys.exit(vaultmcp.run("vault secret", sys.argv[2:]))
    try:
        with Importing():
            # The usual refresh has nothing to parse, and click would be a fifth of its time.
            if sys.argv[1:] == ["index"]:
                from fieldvault.cli.store.building import main as program
            else:
                from fieldvault.cli.main import main as program
        program()
    except KeyboardInterrupt:  # where click is not there to catch it
        sys.exit(130)


if __name__ == "__main__":
    main()
