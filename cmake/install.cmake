# An installed tree can be moved, and needs nothing from the build tree or the conda environment.
# Components: `runtime` (the shell and the extension), `duckdb_extensions`, and `development` (the C++ library).
include(CMakePackageConfigHelpers)
set(STOKER_LIBRARIES lib/stoker)
set(STOKER_SHELL_LIBRARIES lib/stoker/shell)

# Like the extension, it has its own C++ runtime, so that a program built with an older one can link it.
add_library(stoker_library SHARED executor/plugin/loadable/exception_state.cpp)
target_link_libraries(stoker_library PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,stoker_plugin>")
target_link_options(stoker_library PRIVATE "-Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/library.map"
                                           -static-libstdc++ -Wl,--no-undefined)
target_compile_features(stoker_library INTERFACE cxx_std_20)

set_target_properties(stoker_library PROPERTIES OUTPUT_NAME stoker EXPORT_NAME stoker INSTALL_RPATH "$ORIGIN")

# Run paths are only ever shortened at install time. To lengthen one, CMake would pad it with empty entries, and those
# make the loader search the current directory.
set(STOKER_SHELL_RUN_PATH "$ORIGIN/../${STOKER_LIBRARIES}:$ORIGIN/../${STOKER_SHELL_LIBRARIES}")
set_target_properties(stoker PROPERTIES INSTALL_RPATH "$ORIGIN:${STOKER_SHELL_RUN_PATH}" INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(stoker stoker_library PROPERTIES BUILD_WITH_INSTALL_RPATH ON)

# Gives clang-tidy the example's flags. A test builds it, against an installed copy.
configure_file(executor/plugin/engine.hpp include/stoker/engine.hpp COPYONLY)
add_library(stoker_example OBJECT EXCLUDE_FROM_ALL examples/cpp/daily_totals.cpp)
target_include_directories(stoker_example PRIVATE "${PROJECT_BINARY_DIR}/include")
target_link_libraries(stoker_example PRIVATE duckdb)

install(TARGETS stoker DESTINATION bin COMPONENT runtime)
# As a plain file, because `--strip` would cut off its footer.
install(FILES $<TARGET_FILE:stoker_extension> "${DUCKDB_ROOT}/lib/libduckdb.so" DESTINATION ${STOKER_LIBRARIES}
        COMPONENT runtime)
configure_file(cmake/finish_install.cmake.in finish_install.cmake @ONLY)
install(SCRIPT "${PROJECT_BINARY_DIR}/finish_install.cmake" COMPONENT runtime)
install(FILES LICENSE DESTINATION share/doc/stoker COMPONENT runtime)
install(FILES "${DUCKDB_ROOT}/LICENSE" DESTINATION share/doc/stoker RENAME LICENSE.duckdb COMPONENT runtime OPTIONAL)
# The licences of what is compiled in or bundled. Conda keeps them in its package cache.
foreach(package antlr-cpp-runtime cli11 cpp-httplib fmt libboost-headers libedit ncurses nlohmann_json xxhash)
    file(GLOB record "${BOOST_INCLUDE_DIR}/../conda-meta/${package}-[0-9]*.json")
    if(record)
        file(READ "${record}" text)
        string(JSON folder ERROR_VARIABLE missing GET "${text}" extracted_package_dir)
        install(DIRECTORY "${folder}/info/licenses/" DESTINATION share/doc/stoker/${package} COMPONENT runtime OPTIONAL)
    endif()
endforeach()
install(DIRECTORY "${BOOST_INCLUDE_DIR}/../share/licenses/libstdc++" DESTINATION share/doc/stoker COMPONENT runtime OPTIONAL)

# Only the tests use azure.
install(DIRECTORY "${DUCKDB_ROOT}/extensions/" DESTINATION ${STOKER_LIBRARIES}/extensions COMPONENT duckdb_extensions
        OPTIONAL REGEX "/azure\\." EXCLUDE)

install(TARGETS stoker_library EXPORT StokerTargets DESTINATION ${STOKER_LIBRARIES} COMPONENT development
        INCLUDES DESTINATION include)
install(CODE [[file(RPATH_SET FILE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib/stoker/libstoker.so" NEW_RPATH "$ORIGIN")]]
        COMPONENT development)
install(FILES executor/plugin/engine.hpp DESTINATION include/stoker COMPONENT development)
install(DIRECTORY "${DUCKDB_ROOT}/include/" DESTINATION include/stoker/duckdb COMPONENT development MESSAGE_NEVER)
install(EXPORT StokerTargets NAMESPACE Stoker:: DESTINATION lib/cmake/Stoker COMPONENT development)
configure_package_config_file(cmake/StokerConfig.cmake.in StokerConfig.cmake INSTALL_DESTINATION lib/cmake/Stoker)
write_basic_package_version_file(StokerConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/StokerConfig.cmake" "${PROJECT_BINARY_DIR}/StokerConfigVersion.cmake"
        DESTINATION lib/cmake/Stoker COMPONENT development)
