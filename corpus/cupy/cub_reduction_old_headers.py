"""With CUDA headers older than NVRTC, the CUB kernel behind a plain all() does not compile."""

import cupy as cp

cp.zeros(4096, dtype=bool).all()
