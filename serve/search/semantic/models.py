"""Which embedding model the settings name, and how it wants to be used."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from fieldvault.core.errors import ModelUnavailable, VaultError
from fieldvault.core.ids import digest
from fieldvault.schemas.environment import variable
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import Store, read_json
from fieldvault.serve.search.semantic.hub import PINNED, model_file, model_files, model_folder
from fieldvault.serve.snapshot import file_sha256

_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
# Where sentence-transformers writes how a model was trained to be used.
_POOLING, _PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"
_POOLING_KEYS = {"cls_token": "cls", "lasttoken": "last", "max_tokens": "max"}
_USAGE = ("pooling", "query_prefix", "document_prefix")


class EmbeddingModel(NamedTuple):
    name: str  # on the hub or at the endpoint, or the folder's path
    graph: str
    tokenizer: str
    digest: str  # of the files and the usage, so that a copy in a folder is the same model
    stamp: str  # of the files' sizes and times, which says cheaply that `digest` still holds
    pooling: str = "mean"
    query_prefix: str = ""
    document_prefix: str = ""
    endpoint: str = ""  # where it runs, if not in this process; it then has no files


def embedding_model(settings: Settings, *, download: bool = False) -> EmbeddingModel:
    """Return the model that the settings name, or raise ModelUnavailable."""
    name = settings.values["embedding.model"]
    if endpoint := settings.values["embedding.endpoint"]:
        usage = _stated_usage(settings)
        identity = digest("endpoint", name, *usage.items())
        return EmbeddingModel(name, "", "", identity, "", endpoint=endpoint, **usage)
    place = str(model_folder(settings, name) or name)
    noted = noted_model(settings.store)
    with suppress(OSError):
        if noted and noted.name == place and noted.stamp == _stamp(settings, *noted[1:3]):
            return noted
    graphs = _GRAPHS[:1] if name in PINNED else _GRAPHS
    graph, tokenizer = model_files(settings, name, [graphs, ["tokenizer.json"]], download=download)
    own = {} if name in PINNED else _own_usage(settings, name, download)
    usage = {
        key: value
        for key, value in sorted((own | _stated_usage(settings)).items())
        if value != EmbeddingModel._field_defaults[key]
    }
    identity = digest(file_sha256(graph), file_sha256(tokenizer), *usage.items())
    stamp = _stamp(settings, graph, tokenizer)
    return EmbeddingModel(place, str(graph), str(tokenizer), identity, stamp, **usage)


def _stated_usage(settings: Settings) -> dict[str, str]:
    stated = {key: settings.values[f"embedding.{key}"] for key in _USAGE}
    return {key: value for key, value in stated.items() if value is not None}


def _own_usage(settings: Settings, name: str, download: bool) -> dict[str, str]:
    """Read the pooling and the prefixes that a model states in its own files."""

    def read(file: str) -> Any:
        found = model_file(settings, name, file, download=download)
        return json.loads(found.read_bytes()) if found else {}

    try:
        pooling, prompts = read(_POOLING), read(_PROMPTS).get("prompts") or {}
        modes = [mode for key, mode in _POOLING_KEYS.items() if pooling.get(f"pooling_mode_{key}")]
        return {
            "pooling": modes[0] if modes else "mean",
            "query_prefix": str(prompts.get("query") or ""),
            "document_prefix": str(prompts.get("document") or prompts.get("passage") or ""),
        }
    except (ValueError, AttributeError) as error:
        raise ModelUnavailable(
            f"The {_POOLING} or {_PROMPTS} of the model {name} cannot be read: {error}."
        ) from None


def _stamp(settings: Settings, graph: str | Path, tokenizer: str | Path) -> str:
    usage = filter(Path.is_file, (Path(tokenizer).parent / file for file in (_POOLING, _PROMPTS)))
    found = map(os.stat, (graph, tokenizer, *usage))
    # The variables decide which files a hub name means.
    cache = (variable(name) or None for name in ("HF_HOME", "HF_HUB_CACHE"))
    sizes_and_times = ((file.st_size, file.st_mtime_ns) for file in found)
    return digest(*cache, *sizes_and_times, *_stated_usage(settings).items())


def model_note(store: Store) -> Path:
    """Where a build notes the model that it saw run, which spares later runs the hub's client."""
    return store.state / "model.json"


def noted_model(store: Store) -> EmbeddingModel | None:
    """Return the model that a build last saw run. A damaged note is as good as none."""
    with suppress(VaultError, TypeError):
        return EmbeddingModel(**read_json(model_note(store), {}))
    return None
