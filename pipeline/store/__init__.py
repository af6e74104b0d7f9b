"""Changing the store: its lock, promotion, retention, repair, purging and export."""
