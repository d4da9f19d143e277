# Written by `gpuregress baseline accept`. Each sample is from a process of its own.
format: 1
baselines:
- metric: time
  hardware: h100
  model: NVIDIA H100 80GB HBM3
  case_hash: d7cd7f8a788e0806
  versions: {jax: 0.11.2}
  unit: us
  clock: profiler
  better: lower
  pace: 1980.0
  memory_mhz: 2619
  samples: [91.705, 91.706, 91.7236, 91.729, 91.7563, 91.7699, 91.787, 91.8276, 91.8359, 91.92]
