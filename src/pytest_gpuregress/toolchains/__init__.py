"""Build, cache and inspect environments."""
