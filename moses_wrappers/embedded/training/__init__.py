"""Alignment, phrase extraction, scoring and tuning."""
