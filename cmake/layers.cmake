# Precompiled headers: a file takes ten times as long without DuckDB's.
set(STOKER_STANDARD_HEADERS <algorithm> <atomic> <chrono> <condition_variable> <deque> <filesystem> <functional> <future>
    <map> <memory> <mutex> <optional> <random> <ranges> <set> <shared_mutex> <span> <string> <thread> <unordered_map>
    <unordered_set> <variant> <vector> <fmt/format.h> <fmt/ranges.h> <nlohmann/json.hpp>)
set(STOKER_DUCKDB_HEADERS <duckdb.hpp> <duckdb/catalog/catalog.hpp> <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
    <duckdb/main/attached_database.hpp> <duckdb/main/client_context_state.hpp> <duckdb/main/client_data.hpp>
    <duckdb/main/extension/extension_loader.hpp> <duckdb/parser/parser.hpp> <duckdb/planner/binder.hpp>
    <duckdb/planner/operator/logical_get.hpp> <duckdb/execution/physical_operator.hpp>)

# clang-tidy needs these and the generated parser, but no object file.
add_custom_target(stoker_lint_inputs)

# stoker_precompiled(<name> HEADERS ... LIBRARIES ...) makes a target for others to REUSE_FROM.
function(stoker_precompiled name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;LIBRARIES")
    file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/empty.cpp" CONTENT "")
    add_library(${name} OBJECT "${PROJECT_BINARY_DIR}/empty.cpp")
    target_link_libraries(${name} PUBLIC stoker_common ${arg_LIBRARIES})
    target_precompile_headers(${name} PRIVATE ${STOKER_STANDARD_HEADERS} ${arg_HEADERS})
    add_dependencies(stoker_lint_inputs ${name})
endfunction()

stoker_precompiled(stoker_pch_standard)
stoker_precompiled(stoker_pch_duckdb HEADERS ${STOKER_DUCKDB_HEADERS} LIBRARIES duckdb)

# stoker_executable(<name> <precompiled target> <sources>...)
function(stoker_executable name precompiled)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE stoker_common)
    # The same flags as the precompiled header was built with.
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${name} PRIVATE -fPIC)
    target_precompile_headers(${name} REUSE_FROM ${precompiled})
endfunction()

# stoker_layer(<name> <folder> [USES <name>...] [SUBFOLDERS <folder>...] [HOOKS <feature>...] [DUCKDB])
# makes the library stoker_<name>.
function(stoker_layer name folder)
    cmake_parse_arguments(PARSE_ARGV 2 arg "DUCKDB" "" "USES;SUBFOLDERS;HOOKS")
    set(target stoker_${name})
    list(TRANSFORM arg_SUBFOLDERS PREPEND "${folder}/")
    list(TRANSFORM arg_HOOKS REPLACE ".+" "executor/\\0/hooks")
    set(folders ${folder} ${arg_SUBFOLDERS} ${arg_HOOKS})
    list(TRANSFORM folders APPEND "/*.[ch]pp" OUTPUT_VARIABLE patterns)
    file(GLOB sources CONFIGURE_DEPENDS ${patterns})
    add_library(${target} STATIC ${sources} "${PROJECT_BINARY_DIR}/empty.cpp")
    target_link_libraries(${target} PUBLIC stoker_common)
    if(NOT name STREQUAL "base")
        list(APPEND arg_USES base)
    endif()
    foreach(used IN LISTS arg_USES)
        target_link_libraries(${target} PUBLIC stoker_${used})
        list(APPEND folders ${STOKER_FOLDERS_${used}})
    endforeach()
    if(arg_DUCKDB)
        target_link_libraries(${target} PUBLIC duckdb)
        target_precompile_headers(${target} REUSE_FROM stoker_pch_duckdb)
    else()
        target_precompile_headers(${target} REUSE_FROM stoker_pch_standard)
    endif()
    list(REMOVE_DUPLICATES folders)
    set(STOKER_FOLDERS_${name} ${folders} PARENT_SCOPE)
    add_custom_command(TARGET ${target} PRE_LINK VERBATIM
                       COMMAND ${CMAKE_COMMAND} "-DSOURCES=${sources}" "-DALLOWED=${folders}"
                               -P "${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake")
endfunction()
