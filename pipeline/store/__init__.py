"""Changing the store: its lock, promotion, retention and export."""
