"""Print every command's options as JSON. Run by the Python of the installation in question."""

import json
from pkgutil import resolve_name

import click

# The only internal names that tests/release knows: mend them when a module moves.
ROOTS = {
    "vault": "fieldvault.cli.main:vault_command",
    "claude-code-vault": "fieldvault.cli.notes.group:launcher_command",
    "vaultmcp": "fieldvault.cli.secret:secret_command",
    "command-vault": "command_vault.server:server_command",
}


def describe(command, context):
    """Positional arguments are `<1>`, `<2>` and so on, since a caller never types their names."""
    found = {"flags": [], "valued": [], "positional": [], "many": [], "required": [], "choices": {}}
    for parameter in command.get_params(context):
        if isinstance(parameter, click.Argument):
            kind, names = "positional", [f"<{len(found['positional']) + 1}>"]
        else:
            kind = "flags" if parameter.is_flag or parameter.count else "valued"
            names = [*parameter.opts, *parameter.secondary_opts]
        found[kind] += names
        if parameter.multiple or parameter.nargs == -1:
            found["many"] += names
        if parameter.required:
            found["required"].append(names[0])
        if isinstance(parameter.type, click.Choice):
            found["choices"] |= {name: list(parameter.type.choices) for name in names}
    return {key: value for key, value in found.items() if value or key == "required"}


def walk(path, command, parent=None):
    context = click.Context(command, parent, **command.context_settings)
    yield path, describe(command, context)
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            yield from walk(f"{path} {name}", command.get_command(context, name), context)


if __name__ == "__main__":
    trees = (walk(program, resolve_name(root)) for program, root in ROOTS.items())
    print(json.dumps({path: options for tree in trees for path, options in tree}))
