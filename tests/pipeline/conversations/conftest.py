import pytest

from tests.transcripts import Talks


@pytest.fixture
def talks(workspace):
    return Talks(workspace)
