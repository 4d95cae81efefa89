"""Who may use the server: no web page, and beyond this machine only those who have the key."""

import hmac
import re
from dataclasses import dataclass
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

_HOST = re.compile(r"(?:\[([^\]]+)\]|([^:]+?)\.?)(?::\d+)?")


@dataclass(frozen=True)
class Access:
    key: str | None = None
    names: tuple[str, ...] = ()  # By which clients reach the server, beside `localhost` and its addresses.

    def refuse_pages(self, headers: Headers) -> None:
        """A page can post a form to any address, and can read from one that its own name is rebound to."""
        host = headers.get("host", "")
        match = _HOST.fullmatch(host.lower())
        if not match or not self._is_ours(match[1] or match[2]):
            raise HTTPException(403, "The Host is not a name of this server. Add it with --allow-host.")
        is_foreign = headers.get("origin") not in (None, f"http://{host}")
        if is_foreign or headers.get("sec-fetch-site") not in (None, "none", "same-origin"):
            raise HTTPException(403, "Requests from web pages are refused (this one has another Origin).")

    def check_key(self, headers: Headers, field: object) -> None:
        """`field` is the body's `api_key`."""
        scheme, _, token = headers.get("authorization", "").partition(" ")
        given = field.encode() if isinstance(field, str) else b""
        if scheme.lower() == "bearer":
            given = token.encode("latin-1").strip()  # Its bytes, as they were sent.
        if self.key and not hmac.compare_digest(given, self.key.encode()):
            raise HTTPException(403, "The API key is missing or wrong.")

    def _is_ours(self, name: str) -> bool:
        try:
            ip_address(name)  # Only a name can be rebound.
        except ValueError:
            return name in ("localhost", *map(str.lower, self.names))
        return True
