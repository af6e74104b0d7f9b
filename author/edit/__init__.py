"""Changes to the text of one note."""
