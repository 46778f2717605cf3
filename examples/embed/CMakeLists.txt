# A project of its own: cmake -S examples/embed -B embed-build -DCMAKE_PREFIX_PATH=WHERE_TILECODEGEN_IS_INSTALLED
cmake_minimum_required(VERSION 3.16)
project(Embed C)

find_package(TileCodegen 0.2 REQUIRED)
add_executable(embed Embed.c)
target_link_libraries(embed PRIVATE TileCodegen::TileCodegen)
