"""From observations to a signature and a verdict. No processes and no clocks."""
