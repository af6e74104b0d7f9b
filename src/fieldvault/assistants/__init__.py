"""The assistants that we know: their folders, settings, server entries, hooks and transcripts."""
