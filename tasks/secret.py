"""A command may hold a secret, so only its hash goes into keys, task ids and messages to a scheduler."""

from hashlib import sha256

import luigi

from apecore.errors import UserError

PREFIX = "sha256:"
# Luigi makes tasks anew from their parameters' text, in this process or a fork of it.
_known: dict[str, str] = {}


def conceal(secret: str | None) -> str | None:
    if not secret:
        return secret
    name = PREFIX + sha256(secret.encode(errors="surrogateescape")).hexdigest()
    _known[name] = secret
    return name


def reveal(text: str | None) -> str | None:
    if not text or not text.startswith(PREFIX):
        return text
    if text not in _known:
        raise UserError("This worker was not given the run's --mt-command. Start each with the same command.")
    return _known[text]


class SecretParameter(luigi.Parameter):
    def parse(self, text: str) -> str:
        return reveal(text) or ""

    def serialize(self, secret: str) -> str:
        return conceal(secret) or ""
