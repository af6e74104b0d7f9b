"""The assistants' conversations in a snapshot: ranking them, and reading one."""
