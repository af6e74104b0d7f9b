"""The commands that count what is indexed."""

import click

from fieldvault.cli.base import Command, Session, json_option, pass_session
from fieldvault.cli.console import print_json
from fieldvault.cli.search.completion import complete_categories
from fieldvault.cli.search.screen import show_table
from fieldvault.serve.tools.writeups import listings

_min_count_option = click.option(
    "--min-count", "-m", default=1, show_default=True, help="Only those with this many writeups."
)


@click.command("tools", cls=Command)
@click.option(
    "--category", "-c", shell_complete=complete_categories, help="Only tools of this category."
)
@json_option
@pass_session
def tools_command(session: Session, /, category: str | None) -> None:
    """List the tools in use, most used first."""
    found = listings.in_category(listings.tools(session.vault.snapshot()), category)
    columns = {"Tool": "name", "Category": "category", "Commands": "command_count"}
    show_table(session, columns, found)


@click.command("categories", cls=Command)
@json_option
@pass_session
def categories_command(session: Session, /) -> None:
    """List the categories of tools."""
    columns = {"Category": "name", "Tools": "tool_count", "Commands": "command_count"}
    show_table(session, columns, listings.categories(session.vault.snapshot()))


@click.command("tags", cls=Command)
@_min_count_option
@json_option
@pass_session
def tags_command(session: Session, /, min_count: int) -> None:
    """List tags as JSON, commonest first."""
    print_json(listings.with_writeups(listings.tags(session.vault.snapshot()), min_count))


@click.command("techniques", cls=Command)
@_min_count_option
@json_option
@pass_session
def techniques_command(session: Session, /, min_count: int) -> None:
    """List the techniques that writeups are tagged with."""
    found = listings.with_writeups(listings.techniques(session.vault.snapshot()), min_count)
    columns = {"Technique": "technique", "Type": "type", "Writeups": "writeup_count"}
    show_table(session, columns, found)


@click.command("stats", cls=Command)
@json_option
@pass_session
def stats_command(session: Session, /) -> None:
    """Count writeups, commands, scripts and history, as JSON."""
    print_json(listings.stats(session.vault.snapshot()))
