# Each folder here with a CMakeLists.txt is a benchmark program.
file(GLOB programs CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(program IN LISTS programs)
    get_filename_component(folder "${program}" DIRECTORY)
    add_subdirectory("${folder}")
endforeach()
