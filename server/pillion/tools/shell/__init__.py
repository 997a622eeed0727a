"""`run_command`: shell commands, the sandbox that confines them, and the patterns that allow or deny them."""
