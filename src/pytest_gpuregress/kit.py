"""What a reproducer may import. Inside a cell it is there even if this package is not installed."""

from pytest_gpuregress.guest.metrics import measure, metric
from pytest_gpuregress.guest.tensor import tensor

__all__ = ["measure", "metric", "tensor"]
