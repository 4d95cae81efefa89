"""The tasks that `luigi --module pipeline` offers."""
