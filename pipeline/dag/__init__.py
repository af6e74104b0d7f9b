"""The tasks of a build, its plan, and Luigi as a library."""
