"""Metrics and results files."""
