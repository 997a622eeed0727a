"""The dialog backend, and the sidecar's sync with it."""
