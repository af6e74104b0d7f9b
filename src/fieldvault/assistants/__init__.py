"""The assistants that we know, and our entries in their settings.

`table` has a row for each. `servers`, `hooks` and `project` say what we add to their settings,
`installer` plans and applies that, and `editor` reads and writes the files.
"""
