"""What there is to read: notes, history, conversations, an old database and kept data."""
