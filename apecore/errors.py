"""The one kind of error that users see."""


class UserError(Exception):
    """A fault that the user can mend. Its message names the file, line and cause, and is shown alone."""
