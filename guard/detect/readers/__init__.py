"""The kinds of rule. Each reads the text at a trigger, and returns the secrets there."""
