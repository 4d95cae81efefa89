"""Pretrained models: a folder, or a name on the Hugging Face hub."""

from functools import cache
from pathlib import Path

from apecore.errors import UserError


@cache
def revision(name: str) -> str | list[Path]:
    """What tells this version of the model from another: a folder's files, or the hub's commit."""
    if Path(name).is_dir():
        return sorted(path for path in Path(name).iterdir() if path.is_file())
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, "config.json")).parent.name
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot load '{name}': {str(error).splitlines()[0]}") from error
