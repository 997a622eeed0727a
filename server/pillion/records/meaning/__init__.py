"""Finding records by meaning, with an embedding model that runs on this machine."""
