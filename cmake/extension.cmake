# The file that DuckDB's LOAD takes.
add_library(stoker_extension MODULE executor/plugin/loadable/exception_state.cpp)
target_link_libraries(stoker_extension PRIVATE stoker_plugin)
# Its own C++ runtime lets older hosts load it. Exporting only the entry point keeps that runtime from meeting theirs.
# The unwinder must be the host's: a second one aborts on an exception that the first has thrown.
target_link_options(stoker_extension PRIVATE -static-libstdc++ -Wl,--undefined=stoker_duckdb_cpp_init
                    "-Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/extension.map" -Wl,--no-undefined)
set_target_properties(stoker_extension PROPERTIES PREFIX "" OUTPUT_NAME stoker SUFFIX .duckdb_extension
                                                  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
add_custom_command(TARGET stoker_extension POST_BUILD VERBATIM
                   COMMAND sh "${PROJECT_SOURCE_DIR}/cmake/append_extension_footer.sh" $<TARGET_FILE:stoker_extension>
                           v${PROJECT_VERSION} ${DUCKDB_VERSION} ${DUCKDB_PLATFORM})
