"""The personal rules, scoped prompts and project rules."""
