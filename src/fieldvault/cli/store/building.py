"""A build on a terminal. It loads no click, so neither does a bare `vault index`."""

import gc
from typing import Any

from fieldvault.cli.console import as_program, print_json
from fieldvault.core.terminal import notify
from fieldvault.pipeline.build import build
from fieldvault.pipeline.report import BuildResult
from fieldvault.schemas.settings import Settings, load_settings

_SKIPS_SHOWN = 20


def main() -> None:
    with as_program():
        index(load_settings())


def index(settings: Settings, **options: Any) -> None:
    """The options are those of `build`."""
    gc.set_threshold(200_000)  # a build makes millions of objects, and few cycles
    print_result(build(settings, on_keywords=_announce_keywords, **options))


def _announce_keywords(first: BuildResult) -> None:
    notify(
        f"Snapshot {first.snapshot} answers keyword searches. Embedding now; "
        "if you interrupt it, the next `vault index` resumes."
    )


def print_result(result: BuildResult) -> None:
    """JSON for scripts on stdout, and the same in words on stderr."""
    report = result.report
    print_json(report)
    for item in report["skipped"][:_SKIPS_SHOWN]:
        notify(f"Skipped {item['path']}: {item['reason']}")
    if (more := len(report["skipped"]) - _SKIPS_SHOWN) > 0:
        notify(f"Skipped {more:,} more, listed in the JSON.")
    for warning in report["warnings"][:_SKIPS_SHOWN]:
        notify(f"Warning: {warning}")
    if taken := report.get("taken_over"):
        notify(
            f"Took over {taken['history']:,} history commands and {taken['documents']:,} documents"
            " from the Command Vault database, which is unchanged."
        )
    if report["unavailable"]:
        notify(
            f"{report['unavailable']:,} documents are kept although their files are unavailable."
        )
    totals = ", ".join(f"{count:,} {name}" for name, count in report["totals"].items() if count)
    if result.promoted:
        state = f"Parsed {report['files_processed']:,} files. Serving snapshot {result.snapshot}"
    elif report["built"]:
        state = f"Built, for `vault snapshot promote {result.snapshot}`"
    else:
        state = f"Nothing changed. Serving snapshot {result.snapshot}"
    notify(f"{state}: {totals or 'no documents'}.")
