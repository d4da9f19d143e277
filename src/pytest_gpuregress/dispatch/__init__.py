"""Spreads a run over machines, through GitHub Actions or Slurm."""
