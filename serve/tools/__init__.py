"""The table of operations behind the CLI, the MCP server and the web page."""
