"""Keeping the links between notes whole."""
