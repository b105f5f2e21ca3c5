# The golden-file runner reads scripts the same way.
add_library(stoker_script_reader STATIC script_reader.cpp)
target_link_libraries(stoker_script_reader PUBLIC stoker_parser)
target_precompile_headers(stoker_script_reader REUSE_FROM stoker_pch_standard)

find_path(EDIT_INCLUDE_DIR histedit.h REQUIRED)
find_library(EDIT_LIBRARY edit REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/script_reader.cpp$")
stoker_executable(stoker stoker_pch_duckdb ${sources})
target_include_directories(stoker SYSTEM PRIVATE ${EDIT_INCLUDE_DIR})
target_link_libraries(stoker PRIVATE stoker_plugin stoker_script_reader CLI11::CLI11 ${EDIT_LIBRARY})
