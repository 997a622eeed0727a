"""Pillion: a sidecar that carries your rules, tools and records into every chat."""
