"""Parquet to a candidate database."""
