"""Today's product offers all that interface.json recorded of the release. More is allowed."""

import pytest

from tests.release import frozen, observe_cli, observe_http, observe_mcp
from tests.release.product import Product


@pytest.fixture
def product(tmp_path):
    return Product(tmp_path)


def assert_kept(then, now):
    assert then
    lost = list(frozen.losses(then, now))
    assert not lost, "\n".join(["The release offered more:", *lost])


@pytest.mark.parametrize(
    ("section", "observe"),
    [
        ("options", observe_cli.options),
        ("exit codes", observe_cli.exit_codes),
        ("settings", observe_cli.settings),
        ("toolsets", observe_mcp.toolsets),
        ("routes", observe_http.routes),
    ],
)
def test_the_interface_is_kept(product, section, observe):
    assert_kept(frozen.load(section), observe(product))


def test_commands_print_the_same_keys_and_unasked_where_they_did(product):
    now = observe_cli.command_results(product, unasked=frozen.load("json unasked"))
    assert_kept(frozen.load("command results"), now)


@pytest.mark.parametrize("launcher", observe_mcp.LAUNCHERS)
def test_tools_take_and_give_the_same(product, launcher):
    then = {k: v for k, v in frozen.load("tools").items() if k.startswith(f"{launcher} ")}
    assert_kept(then, observe_mcp.tools(product, launcher))


@pytest.mark.parametrize(
    ("now", "lost"),
    [
        ({"enum": ["b", "a", "c"], "default": 5, "required": [], "new": 1}, []),
        ({"enum": ["a"], "default": 5, "required": ["x"]}, ["enum: b is gone"]),
        ({"enum": ["a", "b"], "default": 6, "required": ["x"]}, ["default: was 5, is 6"]),
        ({"enum": ["a", "b"], "default": 5, "required": ["x", "y"]}, ["y: now required"]),
        ({"enum": ["a", "b"], "required": ["x"]}, ["default: gone"]),
    ],
)
def test_only_a_loss_counts(now, lost):
    assert list(frozen.losses({"enum": ["a", "b"], "default": 5, "required": ["x"]}, now)) == lost
