"""Reading command lines as people write them down: in fragments, with slips and placeholders.

Nothing here runs anything. The hooks must know exactly what a shell will do, so they use the full
grammar in `guard.shell` instead.
"""
