"""An argmax over the row sums of a channels-last tensor returns a position in memory instead of the index."""

import sys

import torch

images = torch.zeros(4, 4, 8, 8, device="cuda")
images[0, 1, 6] = 1
if "--contiguous" not in sys.argv:
    images = images.contiguous(memory_format=torch.channels_last)
brightest = torch.compile(lambda batch: batch.sum(-1).argmax())(images).item()
assert brightest == 1 * 8 + 6, f"argmax points at row {brightest}"
