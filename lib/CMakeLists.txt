find_package(Threads REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

add_library(TileCodegen SHARED ${sources})
target_include_directories(TileCodegen PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(TileCodegen PRIVATE -fno-semantic-interposition)
target_link_libraries(TileCodegen PRIVATE StaticLLVM Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_options(TileCodegen PRIVATE LINKER:--gc-sections LINKER:-Bsymbolic LINKER:--build-id=sha1
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
set_target_properties(TileCodegen PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set_source_files_properties(Driver/Version.c PROPERTIES COMPILE_DEFINITIONS TILE_VERSION="${PROJECT_VERSION}")
