"""Files to records, and records to Parquet."""
