"""The built-in tools that read, search and edit the workspace's files."""
