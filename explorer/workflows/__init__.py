"""Whole jobs that the page and the commands share."""
