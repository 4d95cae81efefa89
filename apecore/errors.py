"""The one kind of error that users see."""


class UserError(Exception):
    """A fault that the user can mend. Its message names the file, line and cause, and is shown alone."""


def explain(error: BaseException | None) -> str | None:
    """What to tell a user about an error, or None if it is a bug, which needs its traceback."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Out of memory. Use less data, fewer workers or a larger machine."
    if isinstance(error, OSError) and error.strerror:
        path = error.filename2 or error.filename
        return f"{path}: {error.strerror}." if path else f"{error.strerror}."
    if isinstance(error, UnicodeEncodeError) and "\udc80" <= error.object[error.start] <= "\udcff":
        # That is how Python holds the stray bytes of a file name or an argument.
        name = error.object[max(0, error.start - 100) : error.end + 50].encode(errors="surrogateescape")
        return f"{name.decode(errors='backslashreplace')}: this name is not UTF-8. Rename it."
    return None
