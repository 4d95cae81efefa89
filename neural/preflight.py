"""What can be checked about the neural stage before any work starts, without importing torch."""

from importlib.util import find_spec

from apecore.errors import UserError
from neural.settings import MemberSettings


def check(settings: MemberSettings) -> None:
    if settings.encoder and not find_spec("transformers"):
        raise UserError(
            "A pretrained encoder needs the extra of that name. "
            'In the checkout of chained-ape, run: pip install ".[pretrained]"'
        )
