"""Setting a project up with notes, and finding what they leave out."""
