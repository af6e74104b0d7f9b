"""Commands and scripts in a note's code, whatever the note's format."""
