"""The personal rules in other assistants."""
