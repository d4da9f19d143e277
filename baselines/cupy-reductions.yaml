# Written by `gpuregress baseline accept`. Each sample is from a process of its own.
format: 1
baselines:
- metric: columns
  hardware: h100
  model: NVIDIA H100 80GB HBM3
  case_hash: 498d6e4fe16b8981
  versions: {cupy: 14.2.0}
  unit: us
  clock: events
  better: lower
  floor: 4.1117
  pace: 1980.0
  memory_mhz: 2619
  samples: [115.935, 116.068, 116.149, 116.167, 116.19, 116.199, 116.2, 116.212, 116.271, 116.297]
- metric: rows
  hardware: h100
  model: NVIDIA H100 80GB HBM3
  case_hash: 498d6e4fe16b8981
  versions: {cupy: 14.2.0}
  unit: us
  clock: events
  better: lower
  floor: 3.6017
  pace: 1980.0
  memory_mhz: 2619
  samples: [33.6736, 33.6744, 33.6997, 33.7005, 33.703, 33.7046, 33.7121, 33.7493, 33.7542, 33.7735]
- metric: whole
  hardware: h100
  model: NVIDIA H100 80GB HBM3
  case_hash: 498d6e4fe16b8981
  versions: {cupy: 14.2.0}
  unit: us
  clock: events
  better: lower
  floor: 3.7852
  pace: 1980.0
  memory_mhz: 2619
  samples: [36.7701, 36.83, 36.8571, 36.8575, 36.8615, 36.8684, 36.8832, 36.8924, 37.0778, 37.1141]
