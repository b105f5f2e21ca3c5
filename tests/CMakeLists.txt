find_package(Catch2 3 REQUIRED)
include(Catch)
set(CMAKE_CATCH_DISCOVER_TESTS_DISCOVERY_MODE PRE_TEST)
stoker_precompiled(stoker_pch_catch LIBRARIES Catch2::Catch2
                   HEADERS <catch2/catch_test_macros.hpp> <catch2/generators/catch_generators_all.hpp>
                           <catch2/matchers/catch_matchers_all.hpp>)

# stoker_tests(<folder> <libraries>...) makes the program stoker_<folder>_tests.
function(stoker_tests folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    stoker_executable(stoker_${folder}_tests stoker_pch_catch ${sources} "${PROJECT_BINARY_DIR}/empty.cpp")
    target_link_libraries(stoker_${folder}_tests PRIVATE Catch2::Catch2WithMain ${ARGN})
    catch_discover_tests(stoker_${folder}_tests TEST_PREFIX "${folder}: " WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
                         PROPERTIES TIMEOUT 300)
endfunction()

# Free of DuckDB, so that they can run under the sanitizers.
stoker_tests(unit stoker_analyzer stoker_scheduler stoker_cache stoker_lookup_keys stoker_view_control)
# Through stoker::Engine, on real DuckDB and DuckLake.
stoker_tests(engine stoker_plugin)

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/sql-tests/*.sql")
foreach(script IN LISTS scripts)
    add_test(NAME ${script} COMMAND stoker_golden ${script} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
    set_tests_properties(${script} PROPERTIES TIMEOUT 120)
endforeach()
