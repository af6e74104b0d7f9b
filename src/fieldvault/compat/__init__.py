"""The launchers of the tools that we replace. Each only selects and renames."""
