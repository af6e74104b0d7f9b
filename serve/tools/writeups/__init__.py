"""The questions that Command Vault answers, with its names and shapes."""
