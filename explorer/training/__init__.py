"""Recipes in, checkpoint folders out."""
