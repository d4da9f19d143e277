"""From cells to results: parallelism, devices, confirmation and controls."""
