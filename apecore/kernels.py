"""The decorator of compiled loops."""

from numba import njit

# Nothing here allocates, and counting references to the arrays would take most of the time.
kernel = njit(cache=True, nogil=True, error_model="numpy", _nrt=False)  # type: ignore[call-overload]
