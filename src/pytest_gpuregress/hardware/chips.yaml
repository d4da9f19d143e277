# The keys are those of `hardware` in matrix.yaml.
cpu: {vendor: host, arch: host}
t4:
  vendor: nvidia
  arch: sm_75
  model: Tesla T4
  shared_memory: 65536
  multiprocessors: 40
  aliases: [turing]
a100:
  vendor: nvidia
  arch: sm_80
  model: NVIDIA A100-SXM4-80GB
  shared_memory: 166912
  multiprocessors: 108
  aliases: [ampere]
l4:
  vendor: nvidia
  arch: sm_89
  model: NVIDIA L4
  shared_memory: 101376
  multiprocessors: 58
  aliases: [ada]
h100:
  vendor: nvidia
  arch: sm_90
  model: NVIDIA H100 80GB HBM3
  shared_memory: 232448
  multiprocessors: 132
  aliases: [hopper]
b200:
  vendor: nvidia
  arch: sm_100
  model: NVIDIA B200
  shared_memory: 232448
  multiprocessors: 148
  aliases: [blackwell]
tpu-v5e:
  vendor: google
  arch: v5e
  model: TPU v5 lite
  pci_device: "0x0063"
  topology: "v5e:2x2"
  accelerator_type: v5litepod-4
  aliases: [v5litepod]
tpu-v5p:
  vendor: google
  arch: v5p
  model: TPU v5
  pci_device: "0x0062"
  topology: "v5p:2x2x1"
  accelerator_type: v5p-8
tpu-v6e:
  vendor: google
  arch: v6e
  model: TPU v6 lite
  pci_device: "0x006f"
  topology: "v6e:2x2"
  accelerator_type: v6e-4
  aliases: [trillium]
