"""Wires the subjects together: one App for a home, and one Session for each client."""
