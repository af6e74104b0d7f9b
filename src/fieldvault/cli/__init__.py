"""All click code: one module or folder for each group of commands, and one runner."""
