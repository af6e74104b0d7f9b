"""Where a model's files are. A model that is on this machine never causes a request."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fieldvault.core.errors import VaultError
from fieldvault.core.ids import digest
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import Store, read_json
from fieldvault.serve.snapshot import file_sha256

_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")


class ModelUnavailable(VaultError):
    """There is no model to be had, or no vectors for it to search. Keyword search still works."""


class EmbeddingModel(NamedTuple):
    name: str  # on the hub, or the folder's path
    graph: str
    tokenizer: str
    digest: str  # of the two files, so that a copy in a folder is the same model
    stamp: str  # of their sizes and times, which says cheaply that `digest` still holds


def embedding_model(settings: Settings, *, download: bool = False) -> EmbeddingModel:
    name = settings.values["embedding.model"]
    place = str(_folder(settings, name) or name)
    noted = noted_model(settings.store)
    with suppress(OSError):
        if noted and (noted.name, noted.stamp) == (place, _stamp(noted.graph, noted.tokenizer)):
            return noted
    files = model_files(settings, name, [_GRAPHS, ["tokenizer.json"]], download=download)
    return EmbeddingModel(
        place,
        str(files[0]),
        str(files[1]),
        digest(*map(file_sha256, files)),
        _stamp(*files),
    )


def model_note(store: Store) -> Path:
    """The model that a build last saw run. Spares later runs the hub's client and the hashing."""
    return store.state / "model.json"


def noted_model(store: Store) -> EmbeddingModel | None:
    note = read_json(model_note(store), None)
    return EmbeddingModel(*map(note.get, EmbeddingModel._fields)) if note else None


def _stamp(*files: str | Path) -> str:
    # The variables decide which files a hub name means.
    cache = map(os.environ.get, ("HF_HOME", "HF_HUB_CACHE"))
    return digest(*cache, *((found.st_size, found.st_mtime_ns) for found in map(os.stat, files)))


def _folder(settings: Settings, name: str) -> Path | None:
    folder = settings.path(name)
    written_as_path = name.startswith((".", "~")) or Path(name).is_absolute()
    return folder if written_as_path or folder.is_dir() else None


def model_files(
    settings: Settings, name: str, wanted: Sequence[Sequence[str]], *, download: bool
) -> list[Path]:
    """For each list of alternative file names, the first that the folder or hub model has."""
    folder = _folder(settings, name)
    files = []
    for alternatives in wanted:
        if folder:
            file = next(filter(Path.is_file, map(folder.joinpath, alternatives)), None)
        else:
            file = _from_hub(name, alternatives, download)
        if file is None:
            raise ModelUnavailable(f"The model {name} has no {' or '.join(alternatives)}.")
        files.append(file)
    return files


def _from_hub(name: str, alternatives: Sequence[str], download: bool) -> Path | None:
    import logging

    import huggingface_hub as hub
    from huggingface_hub import errors
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # the download bar's watchdog thread would rule out forking workers
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it narrates every retry
    try:
        for file in alternatives:
            if isinstance(cached := hub.try_to_load_from_cache(name, file), str):
                return Path(cached)
        if not download:
            raise ModelUnavailable(
                f"The model {name} is not on this machine.",
                "`vault index` downloads it, and so does `vault find --mode semantic`.",
            )
        for file in alternatives:
            try:
                # Asked once first, because offline a download retries for half a minute.
                hub.get_hf_file_metadata(hub.hf_hub_url(name, file))
                return Path(hub.hf_hub_download(name, file))
            except errors.RemoteEntryNotFoundError:
                continue
    except ModelUnavailable:
        raise
    except Exception as error:  # the client lets its transport's and validators' types through
        raise ModelUnavailable(
            f"The model {name} could not be downloaded ({type(error).__name__}).",
            hint="Check its name and the network, or name a folder that holds it in the settings.",
        ) from error
    return None
