from tests.serve.conftest import built_library, library, vault  # noqa: F401
