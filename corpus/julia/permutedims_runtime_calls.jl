# The body of a rank-18 permutedims kernel compiles to calls into Julia's runtime, which a GPU cannot make.
using InteractiveUtils

struct Buffer{N} <: AbstractArray{Float32,N}  # isbits, like a device array
    base::Ptr{Float32}
    extent::NTuple{N,Int}
end
Base.size(buffer::Buffer) = buffer.extent
Base.IndexStyle(::Type{<:Buffer}) = IndexLinear()
Base.getindex(buffer::Buffer, i::Int) = unsafe_load(buffer.base, i)
Base.setindex!(buffer::Buffer, value, i::Int) = unsafe_store!(buffer.base, value, i)

function move_one(to, from, ::Val{order}, thread) where {order}
    @inbounds begin
        here = CartesianIndices(from)[thread]
        to[CartesianIndex(map(axis -> here[axis], order))] = from[here]
    end
    return nothing
end

rank = "--small-rank" in ARGS ? 4 : 18
types = Tuple{Buffer{rank},Buffer{rank},Val{Tuple(rank:-1:1)},Int}
ir = sprint(io -> code_llvm(io, move_one, types; debuginfo=:none))
refused = r"jl_(f__apply_iterate|f_apply_type|apply_generic|new_structv|alloc_array_1d|alloc_genericmemory|invoke)\b"
calls = sort(unique(found.match for found in eachmatch(refused, ir)))
@assert isempty(calls) "runtime calls in the kernel: $(join(calls, " "))"
