"""Assessors' verdicts on explanations, and how far they agree."""
