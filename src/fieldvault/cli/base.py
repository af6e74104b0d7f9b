"""What every command shares: global options, lazy loading and option prefixes."""

import sys
from collections.abc import Callable, Mapping
from functools import cached_property
from importlib import import_module
from typing import Any, NoReturn

import click

from fieldvault.cli.console import as_program
from fieldvault.core.errors import BadInput
from fieldvault.core.startup import Importing
from fieldvault.schemas.settings import Settings, load_settings
from fieldvault.serve.snapshot.reader import Vault


class Session:
    """The global options of one run. Settings are read when a command first asks for them."""

    def __init__(self) -> None:
        self.json = False
        self.location: dict[str, str | None] = {}  # arguments of load_settings

    @cached_property
    def settings(self) -> Settings:
        return load_settings(**self.location)

    @cached_property
    def vault(self) -> Vault:
        return Vault(self.settings)


pass_session = click.make_pass_decorator(Session, ensure=True)


def _remember_json(context: click.Context, _: click.Parameter, value: bool) -> None:
    context.ensure_object(Session).json |= value


json_option = click.option(
    "--json", is_flag=True, expose_value=False, callback=_remember_json, help="Print JSON."
)


def words_argument(name: str, *, required: bool) -> Callable[..., Any]:
    """Several words need no quotes."""
    return click.argument(
        name, nargs=-1, required=required, callback=lambda _, __, words: " ".join(words)
    )


class Command(click.Command):
    """Accepts any unambiguous start of a long option, and a query that starts with a dash.

    A command whose positional argument is free text sets `free_text=True`. Then `-sV` is a query,
    while `-n 5`, `-n5` and every declared option still mean what they say.
    """

    def __init__(self, *args: Any, free_text: bool = False, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.free_text = free_text

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if self.free_text and (garbled := next(filter(_is_garbled, args), None)):
            raise BadInput(f"The argument {garbled!a} is not valid text.")
        options = {
            name: parameter
            for parameter in self.get_params(ctx)
            if isinstance(parameter, click.Option)
            for name in (*parameter.opts, *parameter.secondary_opts)
        }
        stops_early = isinstance(self, click.Group) or not ctx.allow_interspersed_args
        parsed: list[str] = []
        text: list[str] = []
        rest = iter(args)
        for word in rest:
            if word == "--" or (stops_early and not word.startswith("-")):
                (text if self.free_text else parsed).extend(
                    rest if self.free_text else [word, *rest]
                )
                break
            word = _completed(word, options)
            option = options.get(word)
            is_option = option or word.partition("=")[0] in options or _is_glued(word, options)
            (text if self.free_text and not is_option else parsed).append(word)
            if option and not option.is_flag and (value := next(rest, None)) is not None:
                parsed.append(value)
        if len(text) > 1 and "--" not in args:
            # Beside a query, an unknown long option is a misspelling, which click then names.
            parsed += [word for word in text if word.startswith("--")]
        return super().parse_args(ctx, [*parsed, "--", *text] if text else parsed)


def _is_garbled(word: str) -> bool:
    """Python keeps the bytes that it could not decode as lone surrogates."""
    return any("\ud800" <= character <= "\udfff" for character in word)


def _completed(word: str, options: Mapping[str, click.Option]) -> str:
    name, equals, value = word.partition("=")
    if not name.startswith("--") or name in options:
        return word
    matches = {option: full for full, option in options.items() if full.startswith(name)}
    return f"{matches.popitem()[1]}{equals}{value}" if len(matches) == 1 else word


def _is_glued(word: str, options: Mapping[str, click.Option]) -> bool:
    """`-n5` or `-tnmap`, but not `-nv`, `-T4` or `-la`, whose tails the option could not take."""
    option = options.get(word[:2])
    if option is None or option.is_flag or " " in word:
        return False
    if option.type is click.STRING:
        return len(word) > 4
    try:
        option.type.convert(word[2:], option, None)
    except click.BadParameter:
        return False
    return True


class Group(Command, click.Group):
    """Imports a subcommand only when it runs: `lazy` maps its name to `module:attribute`."""

    command_class = Command
    group_class = type

    def __init__(self, *args: Any, lazy: Mapping[str, str] | None = None, **kwargs: Any) -> None:
        kwargs.setdefault("context_settings", {"help_option_names": ["-h", "--help"]})
        super().__init__(*args, **kwargs)
        self.lazy = lazy or {}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands, *self.lazy})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.lazy:
            return super().get_command(ctx, cmd_name)
        module, _, attribute = self.lazy[cmd_name].partition(":")
        with Importing():
            command: click.Command = getattr(import_module(module), attribute)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.exceptions.NoArgsIsHelpError as bare:
            _show_help(bare)


def _show_help(bare: click.exceptions.NoArgsIsHelpError) -> NoReturn:
    click.echo(bare.format_message())
    sys.exit(1)


def run(group: click.Command, usage_exit: int = 2) -> NoReturn:
    session = Session()
    with as_program(lambda: session.json):
        try:
            status = group.main(obj=session, standalone_mode=False)
        except click.exceptions.NoArgsIsHelpError as bare:
            _show_help(bare)
        except click.ClickException as error:
            error.show()
            status = usage_exit if isinstance(error, click.UsageError) else error.exit_code
        except click.Abort:
            status = 130
    sys.exit(status if isinstance(status, int) else 0)
