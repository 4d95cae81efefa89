"""The decorators of compiled loops."""

import inspect
import re
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import xxhash
from numba import njit

OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile on first use, and cache on disk if Numba finds a folder that it can write to."""
    try:
        # Numba watches only the kernel's own file, but it names the cached code after the function.
        function.__qualname__ += "_" + _source_digest(function.__module__)
        return njit(cache=True, **OPTIONS, **options)(function)
    except (OSError, RuntimeError):
        return njit(**OPTIONS, **options)(function)


# For the searches of TER and the decoder, which pass many arrays between small functions. These count no
# references, so they cannot allocate. `_nrt` is private to Numba: docs/phrase.md has what it saves.
search_kernel = partial(kernel, _nrt=False)
inlined = njit(forceinline=True, _nrt=False, **OPTIONS)  # type: ignore[call-overload]


@cache
def _source_digest(module: str) -> str:
    """Of a module and of all that it imports from `apecore` or its own package, directly or not."""
    names, digest = [module], xxhash.xxh3_64()
    for name in names:
        source = Path(inspect.getfile(sys.modules[name])).read_text(encoding="latin-1")
        digest.update(source.encode())
        for package, members in re.findall(r"^from ([\w.]+) import (\([^)]*|.*)", source, re.MULTILINE):
            if package.split(".")[0] in ("apecore", module.split(".")[0]):
                found = [package, *(f"{package}.{member}" for member in re.findall(r"\w+", members))]
                names += [new for new in found if new in sys.modules and new not in names]
    return digest.hexdigest()
