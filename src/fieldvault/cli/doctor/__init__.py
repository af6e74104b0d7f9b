"""The checks behind `vault doctor`. Each only reads, and yields findings."""
