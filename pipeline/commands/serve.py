"""Serve a model, or a folder of them, over HTTP: to translation tools as LibreTranslate, and as JSON.

To listen beyond this machine, set APE_API_KEY to the key that clients must send.
"""

import os
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path
from socket import SO_REUSEADDR, SOCK_STREAM, SOL_SOCKET, getaddrinfo, socket

from apecore.errors import UserError
from pipeline.commands.model_options import add_model_options, opener

KEY_VARIABLE = "APE_API_KEY"  # Not an option, which anyone on the machine could read in `ps`.
ENGINE_SECONDS = 15  # Weblate gives up after 20.


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, help="a model directory, or a folder of them")
    add("--mt-command", metavar="COMMAND", help="your line-by-line engine; {lang} is the target language")
    add("--host", default="127.0.0.1", help=f"default: 127.0.0.1; beyond loopback, set {KEY_VARIABLE}")
    add("--port", type=int, default=5000, help="default: 5000; 0 takes a free one")
    add("--allow-host", metavar="NAME", action="append", default=[], help="a name that clients reach it by")
    add_model_options(parser)


def run(args: Namespace) -> None:
    if not all(map(find_spec, ("starlette", "uvicorn", "python_multipart"))):
        raise UserError("postedit serve needs the extra [server]: pip install 'chained-ape[server]'.")
    key = os.environ.pop(KEY_VARIABLE, "").strip() or None  # The engine does not inherit it.
    with _bind(args.host, args.port, key) as listener:
        _serve(args, listener, key)


def _serve(args: Namespace, listener: socket, key: str | None) -> None:
    import uvicorn

    from apecore.data.mt_command import timeout_setting
    from apecore.languages import LANGUAGE
    from apecore.progress import log
    from pipeline.server.access import Access
    from pipeline.server.app import make_app
    from pipeline.server.models import Models

    seconds = timeout_setting() or ENGINE_SECONDS
    models = Models(args.model, opener(args), args.mt_command, seconds)
    if args.mt_command and LANGUAGE not in args.mt_command and len({to for _, to in models.pairs()}) > 1:
        log.warning("--mt-command has no %s, so every language gets the same MT.", LANGUAGE)
    config = uvicorn.Config(
        make_app(models, Access(key, (args.host, *args.allow_host))),
        access_log=False,  # A URL can hold a segment, or the key.
        log_level="error",
        lifespan="off",
        ws="none",
        timeout_keep_alive=75,  # Longer than clients keep an idle connection, so that they close it first.
        timeout_graceful_shutdown=round(seconds) + 5,
    )
    listener.listen(config.backlog)
    host, port = listener.getsockname()[:2]
    pairs = ", ".join(map(str, models.pairs()))
    log.info("Serving %s at http://%s:%d", pairs, f"[{host}]" if ":" in host else host, port)
    uvicorn.Server(config).run([listener])


def _bind(host: str, port: int, key: str | None) -> socket:
    """Before the models are opened, which takes time."""
    if not 0 <= port <= 65535:
        raise UserError(f"The port must be from 0 to 65535, not {port}.")
    try:
        family, kind, protocol, _, address = min(getaddrinfo(host, port, type=SOCK_STREAM))  # IPv4 first.
        if not key and not ip_address(address[0]).is_loopback:
            raise UserError(f"Other machines can reach {host}, so it needs an API key. Set {KEY_VARIABLE}.")
        listener = socket(family, kind, protocol)
        listener.setsockopt(SOL_SOCKET, SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        raise UserError(f"Cannot listen at '{host}', port {port}: {error}.") from error
    return listener
