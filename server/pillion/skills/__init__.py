"""Skills: a prompt, the tools that it needs, and its shortcuts."""
