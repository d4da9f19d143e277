"""The catalogue of chips, and which of them are attached."""
