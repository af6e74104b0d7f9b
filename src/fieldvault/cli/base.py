"""What every command shares: the session, `--json`, lazy loading and option prefixes."""

from collections.abc import Callable, Mapping
from functools import cached_property
from importlib import import_module
from typing import Any

import click

from fieldvault.core.errors import BadInput
from fieldvault.core.startup import Importing
from fieldvault.schemas.settings import Settings, load_settings
from fieldvault.serve.snapshot.reader import Vault


class Session:
    """The global options of one run. Settings are read when a command first asks for them."""

    def __init__(self) -> None:
        self.json = False
        self.location: dict[str, str | None] = {}  # arguments of load_settings
        self.groups: list[str] = []  # the names on the way to the command

    @cached_property
    def settings(self) -> Settings:
        return load_settings(**self.location)

    @cached_property
    def vault(self) -> Vault:
        return Vault(self.settings)


HELP_OPTIONS = {"help_option_names": ["-h", "--help"]}
Callback = Callable[..., None]
pass_session = click.make_pass_decorator(Session, ensure=True)


def _remember_json(context: click.Context, _: click.Parameter, value: bool) -> None:
    context.ensure_object(Session).json |= value


json_option = click.option(
    "--json", is_flag=True, expose_value=False, callback=_remember_json, help="Print JSON."
)


def words_argument(name: str, *, required: bool) -> Callable[..., Any]:
    """Return an argument that joins its words, so that they need no quotes."""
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
                if self.free_text:
                    text += rest
                else:
                    parsed += [word, *rest]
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
    """Whether it has bytes that Python could not decode, which it keeps as lone surrogates."""
    return any("\ud800" <= character <= "\udfff" for character in word)


def _completed(word: str, options: Mapping[str, click.Option]) -> str:
    name, equals, value = word.partition("=")
    if not name.startswith("--") or name in options:
        return word
    matches = {option: full for full, option in options.items() if full.startswith(name)}
    return f"{matches.popitem()[1]}{equals}{value}" if len(matches) == 1 else word


def _is_glued(word: str, options: Mapping[str, click.Option]) -> bool:
    """Whether it is a short option with a value that fits: `-n5` or `-tnmap`, but not `-nv`."""
    option = options.get(word[:2])
    if option is None or option.is_flag or " " in word:
        return False
    if option.type is click.STRING:
        return len(word) > 4  # a shorter tail is more likely a cluster of flags, as in `-la`
    try:
        option.type.convert(word[2:], option, None)
    except click.BadParameter:
        return False
    return True


class Group(Command, click.Group):
    """Imports a subcommand only when it runs.

    `lazy` maps a module of this package to its commands, each defined there as `NAME_command`.
    With `sections`, the help lists only the commands that they name.
    """

    def __init__(
        self,
        *args: Any,
        lazy: Mapping[str, str] = {},
        sections: Mapping[str, str] = {},
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, context_settings=HELP_OPTIONS, **kwargs)
        self.modules = {name: module for module, names in lazy.items() for name in names.split()}
        self.sections = sections

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands, *self.modules})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.modules:
            return super().get_command(ctx, cmd_name)
        with Importing():
            module = import_module(f"fieldvault.cli.{self.modules[cmd_name]}")
        found: click.Command = getattr(module, f"{cmd_name.replace('-', '_')}_command")
        return found

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        resolved = super().resolve_command(ctx, args)
        ctx.ensure_object(Session).groups.append(args[0])
        return resolved

    def lists(self, name: str) -> bool:
        """Whether the help shows that command."""
        return not self.sections or name in " ".join(self.sections.values()).split()

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, " ".join(self.sections.values()).split() or self.list_commands(ctx)))
        for title, names in (self.sections or {"Commands": ""}).items():
            with formatter.section(title):
                formatter.write_dl(
                    (name.ljust(width), found.get_short_help_str(formatter.width - width - 6))
                    for name in names.split() or self.list_commands(ctx)
                    if (found := self.get_command(ctx, name))
                )


def command(
    name: str,
    group: click.Group | None = None,
    *,
    json: bool = True,
    cls: type[Command] = Command,
    **settings: Any,
) -> Callable[[Callback], click.Command]:
    """Declare a command that is given the session first and, unless told not to, takes --json."""

    def decorate(callback: Callback) -> click.Command:
        made = click.command(name, cls, **settings)(pass_session(callback))
        if group:
            group.add_command(made)
        return json_option(made) if json else made

    return decorate
