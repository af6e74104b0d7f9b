"""What there is to read: files, history and an old database; kept data; watching."""
