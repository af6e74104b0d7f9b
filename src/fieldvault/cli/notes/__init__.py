"""The subcommands that read notes. Their JSON has no envelope and no budget."""
