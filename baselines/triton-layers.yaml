# Written by `gpuregress baseline accept`. Each sample is from a process of its own.
format: 1
baselines:
- metric: time
  variant: matmul
  hardware: h100
  model: NVIDIA H100 80GB HBM3
  case_hash: 0126fd0573304b16
  versions: {triton: 3.6.0, torch: 2.11.0}
  unit: us
  clock: events
  better: lower
  floor: 4.2063
  pace: 1980.0
  memory_mhz: 2619
  samples: [30.8052, 30.8104, 30.8234, 30.8394, 30.8399, 30.865, 30.8794, 30.907, 30.9421, 31.0091]
