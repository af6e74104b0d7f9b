"""Commands that build the current snapshot again from its own text, reading no source."""

import click

from fieldvault.cli.base import Command, Session, json_option, pass_session
from fieldvault.cli.console import print_json
from fieldvault.pipeline.build import republish
from fieldvault.pipeline.store.maintenance import enrich, sizes


@click.command("enrich", cls=Command)
@json_option
@pass_session
def enrich_command(session: Session) -> None:
    """Link documents to techniques again, by today's tables."""
    result = enrich(session.settings)
    if session.json:
        print_json(result)
    else:
        click.echo(f"Writeups enriched: {result['writeups_enriched']}")
        click.echo(f"Technique links: {result['technique_links']}")


@click.command("maintain", cls=Command)
@click.option("--vacuum", is_flag=True, help="Leave no free pages.")
@click.option("--analyze", is_flag=True, help="As --vacuum; queries need no statistics.")
@click.option("--optimize", is_flag=True, help="Merge what edits have added to the text index.")
@click.option("-a", "--all", "everything", is_flag=True, help="All three.")
@json_option
@pass_session
def maintain_command(
    session: Session, vacuum: bool, analyze: bool, optimize: bool, everything: bool
) -> None:
    """Promote a compact copy of the current snapshot. Any flag does all the work."""
    steps = {"vacuum": vacuum, "analyze": analyze, "optimize_fts": optimize}
    before, after = sizes(session.settings, compact=everything or any(steps.values()))
    print_json(
        {name: "ok" if asked or everything else None for name, asked in steps.items()}
        | {"size_before": before, "size_after": after, "space_saved": before - after}
        | {"space_saved_human": f"{(before - after) / 1024:,.1f} KB"}
    )


@click.command("migrate", cls=Command)
@json_option
@pass_session
def migrate_command(session: Session) -> None:
    """Rebuild the current snapshot in this release's format. The sources are not needed."""
    before = session.vault.snapshot().manifest["format"]
    result = republish(session.settings)
    after = result.manifest["format"]
    if session.json:
        print_json({"format_before": before, "format": after, **result.identification})
    else:
        click.echo(f"Serving snapshot {result.snapshot}, in format {after} (was {before}).")
