"""One attempt at a cell, and what was observed."""
