"""Pretrained models: a folder, or `name@revision` on the Hugging Face hub."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from apecore.errors import UserError

EXTRA = ("huggingface_hub", "langcodes", "sentencepiece", "transformers")
INSTALL = 'In the checkout of chained-ape, run: pip install ".[pretrained]"'
CONFIG = "config.json"
MAX_TIMEOUT = 86_400
SMALL_FILES = ["*.json", "*.model", "*.spm"]
# transformers reads the second, which is all that many older models have, as tensors alone.
WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")


def has_extra(*modules: str) -> bool:
    return all(map(find_spec, modules or EXTRA))


def pin(name: str) -> tuple[str, Path]:
    """A name that will always mean the same model, and its configuration file, which is all that is fetched.

    A name without a revision means the one that was downloaded before, if there is one.
    """
    if Path(name).is_dir():
        return str(Path(name).absolute()), Path(name, CONFIG)
    hub = _hub()
    repository, _, revision = name.partition("@")
    try:
        cached = hub.try_to_load_from_cache(repository, CONFIG, revision=revision or None)
        path = Path(
            cached
            if isinstance(cached, str)
            else hub.hf_hub_download(repository, CONFIG, revision=revision or None)
        )
    except (OSError, ValueError) as error:
        raise UserError(f"'{name}' is no folder, and cannot be downloaded: {_cause(error)}") from error
    return f"{repository}@{path.parent.name}", path


def files(pinned: str) -> list[Path]:
    """Those of a folder, whose content tells one version of it from another. A commit does so by itself."""
    return sorted(path for path in Path(pinned).glob("*") if path.is_file())


def download(pinned: str) -> Path:
    """The folder that holds the model."""
    if Path(pinned).is_dir():
        return Path(pinned)
    repository, _, revision = pinned.partition("@")
    try:
        for weights in WEIGHTS:
            folder = Path(
                _hub().snapshot_download(
                    repository, revision=revision, allow_patterns=[*SMALL_FILES, weights]
                )
            )
            if any(folder.glob(weights)):
                break
    except (OSError, ValueError) as error:
        raise UserError(
            f"Cannot download {pinned}, which --recipe editors does without: {_cause(error)}"
        ) from error
    return folder


def _hub() -> Any:
    import huggingface_hub as hub
    from huggingface_hub import constants

    # Some set this to years, to mean never, which overflows in the hub's HTTP client.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, MAX_TIMEOUT)
    return hub


def _cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
