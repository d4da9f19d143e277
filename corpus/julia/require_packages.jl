# Skips the cell, with the reason, where a Julia package is missing.
function require_packages(names...)
    absent = filter(name -> Base.find_package(name) === nothing, collect(names))
    if !isempty(absent)
        println("needs the Julia packages ", join(absent, ", "))
        exit(77)
    end
end
