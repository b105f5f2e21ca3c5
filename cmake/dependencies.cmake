set(DUCKDB_ROOT "${PROJECT_SOURCE_DIR}/.deps/duckdb" CACHE PATH "Holds DuckDB's include/, lib/ and extensions/")
set(DUCKDB_VERSION v1.5.5)
set(DUCKDB_PLATFORM linux_amd64)
if(NOT EXISTS "${DUCKDB_ROOT}/lib/libduckdb.so")
    message(FATAL_ERROR "DuckDB ${DUCKDB_VERSION} is not in ${DUCKDB_ROOT}. Set DUCKDB_ROOT, or fetch it:\n"
                        "  cmake -DDUCKDB_ROOT=${DUCKDB_ROOT} -P cmake/fetch_duckdb.cmake")
endif()

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(CLI11 REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/version.hpp REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(XXHASH_LIBRARY libxxhash.a REQUIRED)
find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)

# fmt's package has no static library, and as headers alone it adds three seconds to every file. So compile it once.
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/fmt.cpp" CONTENT [[
#include <fmt/format-inl.h>
namespace fmt::detail {
template auto dragonbox::to_decimal(float) noexcept -> dragonbox::decimal_fp<float>;
template auto dragonbox::to_decimal(double) noexcept -> dragonbox::decimal_fp<double>;
template auto thousands_sep_impl<char>(locale_ref) -> thousands_sep_result<char>;
template auto decimal_point_impl<char>(locale_ref) -> char;
}
template auto fmt::locale_ref::get<std::locale>() const -> std::locale;
]])
add_library(stoker_fmt STATIC "${PROJECT_BINARY_DIR}/fmt.cpp")
target_include_directories(stoker_fmt SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)

# What every folder may use. Nothing here is a shared library, so the extension needs only libduckdb.so.
add_library(stoker_common INTERFACE)
target_include_directories(stoker_common INTERFACE "${PROJECT_SOURCE_DIR}")
target_include_directories(stoker_common SYSTEM INTERFACE ${BOOST_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR} ${HTTPLIB_INCLUDE_DIR})
target_compile_definitions(stoker_common INTERFACE STOKER_VERSION="${PROJECT_VERSION}")
target_link_libraries(stoker_common INTERFACE stoker_fmt nlohmann_json::nlohmann_json ${XXHASH_LIBRARY}
                                              Threads::Threads ${CMAKE_DL_LIBS})

# The extension looks for the library beside itself, and the engine for DuckDB's extensions beside the library.
file(CREATE_LINK "${DUCKDB_ROOT}/lib/libduckdb.so" "${PROJECT_BINARY_DIR}/libduckdb.so" SYMBOLIC)
file(CREATE_LINK "${DUCKDB_ROOT}/extensions" "${PROJECT_BINARY_DIR}/extensions" SYMBOLIC)
add_library(duckdb SHARED IMPORTED)
set_target_properties(duckdb PROPERTIES IMPORTED_LOCATION "${PROJECT_BINARY_DIR}/libduckdb.so"
                                        INTERFACE_INCLUDE_DIRECTORIES "${DUCKDB_ROOT}/include")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
