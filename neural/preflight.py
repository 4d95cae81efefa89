"""What can be checked about the neural stage before any work starts, without importing torch."""

from importlib.util import find_spec

from apecore.errors import UserError
from neural.settings import NeuralSettings


def check(settings: NeuralSettings) -> None:
    if settings.encoder:
        require_transformers()


def require_transformers() -> None:
    if not find_spec("transformers"):
        raise UserError(
            "A pretrained encoder needs the extra of that name. "
            'In the checkout of chained-ape, run: pip install ".[pretrained]"'
        )
