"""`vault`, `fieldvault` and `python -m fieldvault`."""

import sys

from fieldvault.core.startup import Importing, on_one_stack


def main() -> None:
    if sys.argv[1:2] == ["secret"]:  # its hooks must start as quickly as `vaultmcp`'s
        from fieldvault.compat import vaultmcp

        sys.exit(vaultmcp.run("vault secret", sys.argv[2:]))
    try:
        with Importing():
            from fieldvault.cli import main as program
            from fieldvault.compat.conventions import CONVENTIONS
        on_one_stack(lambda: program.main(CONVENTIONS))
    except KeyboardInterrupt:  # where click is not there to catch it
        sys.exit(130)


if __name__ == "__main__":
    main()
