"""Thin Luigi stages, and their cache."""
