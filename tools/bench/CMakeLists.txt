# Each folder here with a CMakeLists.txt is a benchmark program. `make bench` builds them all.
add_custom_target(stoker_benchmarks)
file(GLOB programs CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(program IN LISTS programs)
    get_filename_component(folder "${program}" DIRECTORY)
    add_subdirectory("${folder}")
    get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
    add_dependencies(stoker_benchmarks ${targets})
endforeach()
