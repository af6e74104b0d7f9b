import pytest

from fieldvault.pipeline.gate import retrieval
from fieldvault.schemas.settings import load_settings
from fieldvault.serve.search.semantic.encoder import Encoder
from fieldvault.serve.search.semantic.models import embedding_model
from tests.serve.find.library import HISTORY, NOTES, Library
from tests.support import need_model


@pytest.fixture(scope="session")
def new_library(tmp_path_factory):
    """Makes a library that outlives one test, and so cannot lean on the `home` fixture."""

    def make(embedding):
        folder = tmp_path_factory.mktemp("library")
        (folder / "config.toml").touch()
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("VAULT_CONFIG", str(folder / "config.toml"))
            settings = load_settings(store=str(folder / "store"))
        return Library(folder, settings.overriding({"embedding.enabled": embedding}))

    return make


@pytest.fixture(scope="session")
def model(new_library):
    settings = new_library(True).settings
    need_model(settings)
    return embedding_model(settings)


@pytest.fixture(scope="session")
def embedded(new_library, model):
    return new_library(True).add(NOTES).add_history(HISTORY)


@pytest.fixture(scope="session")
def plain(new_library):
    return new_library(False).add(NOTES).add_history(HISTORY)


@pytest.fixture(params=["keyword", "hybrid", "semantic"])
def find(request):
    """The sample library's search, in each mode."""
    library = request.getfixturevalue("plain" if request.param == "keyword" else "embedded")

    def search(query, **arguments):
        page = library.find(query, mode=request.param, **arguments)
        assert page["mode"] == request.param
        return page

    return search


@pytest.fixture
def encoded(monkeypatch):
    """Every text that the real model is given, but for the questions that the gate asks."""
    texts = []
    encode = Encoder.encode

    def recording(self, text):
        texts.extend(filter(None, [text]))
        return encode(self, text)

    def unrecorded(candidate, check=retrieval.check):
        before = len(texts)
        verdict = check(candidate)
        del texts[before:]
        return verdict

    monkeypatch.setattr(Encoder, "encode", recording)
    monkeypatch.setattr(retrieval, "check", unrecorded)
    return texts
