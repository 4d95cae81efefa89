"""The phrase-based stage: wrappers for the tools of Moses, and the embedded engine."""
