"""Reading and writing transformers' models, from folders only, and without running any code of theirs."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

import torch

from apecore.errors import UserError
from neural.downloads import INSTALL, has_extra
from neural.networks.weights import Uninitialised

_LOGGING = Lock()


def load_pretrained(folder: Path, auto_class: str, **options: Any) -> tuple[Any, Any]:
    """The tokeniser and the model, in single precision."""
    if not has_extra("transformers"):
        raise UserError(f"This model holds a pretrained network, which needs an extra. {INSTALL}")
    import transformers

    safely: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
    # Not mapped, since truncating a mapped file kills the process.
    options |= {"dtype": torch.float32, "attn_implementation": "sdpa", "disable_mmap": True}
    options["use_kernels"] = False  # On a GPU, it would download code from the hub and run it.
    try:
        with _quiet(), Uninitialised():
            loader = getattr(transformers, auto_class)
            model, report = loader.from_pretrained(folder, output_loading_info=True, **safely, **options)
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **safely)
    except Exception as error:  # Each reader behind transformers has errors of its own.
        cause = str(error).strip().partition("\n")[0]
        raise UserError(f"Cannot load the pretrained model in {folder}: {cause}") from error
    if missing := report["missing_keys"]:  # They would be random.
        raise UserError(f"The pretrained model in {folder} lacks weights, such as {min(missing)}.")
    return tokenizer, model


def save_pretrained(tokenizer: Any, model: Any, folder: Path) -> None:
    """Whole, so that it works offline, and in half precision."""
    with _quiet():
        tokenizer.save_pretrained(folder)
        copy.deepcopy(model).half().save_pretrained(folder)


@contextmanager
def _quiet() -> Iterator[None]:
    """Without transformers' warnings and progress bars, whose settings are the host's and are put back."""
    from transformers import logging

    with _LOGGING:
        verbosity = logging.get_verbosity()
        logging.set_verbosity_error()
        hook = logging.set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": True}))
        try:
            yield
        finally:
            logging.set_verbosity(verbosity)
            logging.set_tqdm_hook(hook)
