# permutedims of a rank-18 CuArray raises InvalidIRError on Julia 1.6.
include("require_packages.jl")
require_packages("CUDA")
using CUDA

rank = "--small-rank" in ARGS ? 4 : 18
host = reshape(Float32.(1:2^rank), ntuple(_ -> 2, rank))
order = Tuple(rank:-1:1)
@assert Array(permutedims(CuArray(host), order)) == permutedims(host, order)
