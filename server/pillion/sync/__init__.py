"""Keeps the personal rules alike on several machines, through a backend."""
