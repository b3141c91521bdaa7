find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(Core)
add_subdirectory(Benchmark)
