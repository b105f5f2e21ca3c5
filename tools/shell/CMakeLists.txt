# The golden-file runner reads scripts the same way.
add_library(stoker_script_reader STATIC script_reader.cpp)
target_link_libraries(stoker_script_reader PUBLIC stoker_parser)
target_precompile_headers(stoker_script_reader REUSE_FROM stoker_pch_standard)
