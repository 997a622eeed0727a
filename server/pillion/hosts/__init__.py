"""The edges. Only these modules know a wire."""
