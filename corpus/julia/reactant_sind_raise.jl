# A kernel that calls sind cannot be raised to StableHLO, because its domain check leaves a trap.
include("require_packages.jl")
require_packages("CUDA", "KernelAbstractions", "Reactant")
using CUDA, KernelAbstractions, Reactant

Reactant.set_default_backend("cpu")
const sine = "--radians" in ARGS ? (x -> sin(deg2rad(x))) : sind

@kernel function degrees_to_sine!(v)
    i = @index(Global)
    @inbounds v[i] = sine(v[i])
end

function launch!(v)
    degrees_to_sine!(get_backend(v))(v; ndrange=length(v))
    return nothing
end

angles = collect(0.0:15.0:105.0)
v = Reactant.to_rarray(angles)
compiled = @compile raise = true launch!(v)
compiled(v)
@assert Array(v) ≈ sind.(angles)
