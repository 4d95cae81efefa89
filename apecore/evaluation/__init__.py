"""Calibrating, gating and scoring a system."""
