"""A model's files, from a folder or the Hugging Face hub. Files that are here cause no request."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fieldvault.core.errors import ModelUnavailable
from fieldvault.schemas.settings import Settings
from fieldvault.serve.search.semantic.services import cause_of

# One changed byte upstream would make another model, and cost every snapshot its semantic search.
PINNED = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
}


def model_folder(settings: Settings, name: str) -> Path | None:
    """Return the folder that a model's name means, or None if it is a name on the hub."""
    folder = settings.path(name)
    written_as_path = name.startswith((".", "~")) or Path(name).is_absolute()
    return folder if written_as_path or folder.is_dir() else None


def model_files(
    settings: Settings, name: str, wanted: Sequence[Sequence[str]], *, download: bool
) -> list[Path]:
    """Return, for each list of alternative file names, the first that the model has."""
    files = []
    for alternatives in wanted:
        found = (model_file(settings, name, file, download=download) for file in alternatives)
        if (file := next(filter(None, found), None)) is None:
            raise ModelUnavailable(f"The model {name} has no {' or '.join(alternatives)}.")
        files.append(file)
    return files


def model_file(settings: Settings, name: str, file: str, *, download: bool) -> Path | None:
    """Return one file of a model, or None if the model is known to lack it.

    A file that is merely not downloaded is never passed over, or whatever else another program
    left in the hub's cache would stand in for it.
    """
    if folder := model_folder(settings, name):
        return folder / file if (folder / file).is_file() else None
    import logging

    import huggingface_hub as hub
    from huggingface_hub import errors
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # the download bar's watchdog thread would rule out forking workers
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it narrates every retry
    repository, _, stated = name.partition("@")
    revision = stated or PINNED.get(repository)
    try:
        if cached := hub.try_to_load_from_cache(repository, file, revision=revision):
            return Path(cached) if isinstance(cached, str) else None
        if download:
            # Offline a download retries for half a minute, so this asks once. Any reply will do.
            with suppress(errors.HfHubHTTPError):
                hub.get_hf_file_metadata(hub.hf_hub_url(repository, file, revision=revision))
            return Path(hub.hf_hub_download(repository, file, revision=revision))
    except errors.RemoteEntryNotFoundError:
        return None
    except Exception as error:  # the client lets its transport's and validators' types through
        raise ModelUnavailable(
            f"The model {name} could not be downloaded ({cause_of(error)}).",
            hint="Check its name and the network, or name a folder that holds it in the settings.",
        ) from error
    raise ModelUnavailable(
        f"The model {name} is not on this machine.",
        "`vault index` downloads it, and so does `vault find --mode semantic`.",
    )
