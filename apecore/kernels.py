"""The decorators of compiled loops."""

import inspect
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import xxhash
from numba import njit
from numba.core.compiler import Compiler
from numba.extending import overload, register_jitable

from apecore.progress import log

OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_say_once = cache(log.info)


class _Announced(Compiler):
    """Numba makes one only for a kernel that is not in its cache."""

    outlook = "Later runs reuse them."

    def define_pipelines(self) -> Any:
        _say_once(f"Compiling kernels for this machine, which takes some seconds. {self.outlook}")
        return super().define_pipelines()


class _Uncached(_Announced):
    outlook = "To keep them for later runs, set NUMBA_CACHE_DIR to a folder that you can write to."


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile on first use, and cache on disk if Numba finds a folder that it can write to."""
    try:
        # Numba watches only the kernel's own file, but it names the cached code after the function.
        function.__qualname__ += "_" + _source_digest(function.__module__)
        return njit(cache=True, pipeline_class=_Announced, **OPTIONS, **options)(function)
    except OSError, RuntimeError:
        return njit(pipeline_class=_Uncached, **OPTIONS, **options)(function)


def search_kernel(function: Callable[..., Any], **options: Any) -> Any:
    """For searches, which pass many arrays between small functions.

    These count no references, so they cannot allocate. `_nrt` is private to Numba: docs/phrase.md says why.
    """
    compiled = kernel(function, _nrt=False, **options)

    def call(*arguments: Any) -> Any:
        return compiled(*arguments)

    # Other kernels get a copy without the code that unpacks Python's arguments, which is slow to compile.
    inner: Any = {"_nrt": False, **OPTIONS, **options}
    overload(call, inner, strict=False)(lambda *_: function)
    return call


# For small functions that only kernels call. They too cannot allocate.
inlined: Any = register_jitable(forceinline=True, _nrt=False, **OPTIONS)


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
