"""Grey dilation of a float16 image with a constant border generates CUDA that does not compile."""

import sys

import cupy as cp
from cupyx.scipy.ndimage import grey_dilation

image = cp.zeros((12, 12), dtype=cp.float32 if "--fp32" in sys.argv else cp.float16)
grey_dilation(image, size=(3, 3), mode="constant")
