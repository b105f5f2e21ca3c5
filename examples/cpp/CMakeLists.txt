# cmake -S examples/cpp -B build-example -DCMAKE_PREFIX_PATH=<where Stoker is installed>
cmake_minimum_required(VERSION 3.25)
project(StokerExample LANGUAGES CXX)

find_package(Stoker 0.1 REQUIRED)

add_executable(daily_totals daily_totals.cpp)
target_link_libraries(daily_totals PRIVATE Stoker::stoker Stoker::duckdb)
