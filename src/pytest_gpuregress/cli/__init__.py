"""The gpuregress command."""
