import pytest

from tests.pipeline.history.helpers import Shell


@pytest.fixture
def shell(workspace):
    return Shell(workspace)
