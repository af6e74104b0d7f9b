"""One search over commands, passages, scripts and history, by words and by meaning."""
