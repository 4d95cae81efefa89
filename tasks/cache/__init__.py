"""The stage, and the work directory that caches it."""
