"""Hiding secrets from an assistant: in JSON, in streams and in files."""
