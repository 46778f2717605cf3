find_package(Threads REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

add_library(TileCodegen SHARED ${sources})
target_include_directories(TileCodegen PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:include>)
target_compile_options(TileCodegen PRIVATE -fno-semantic-interposition)
target_link_libraries(TileCodegen PRIVATE StaticLLVM Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_options(TileCodegen PRIVATE LINKER:--gc-sections LINKER:-Bsymbolic LINKER:--build-id=sha1
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
set_target_properties(TileCodegen PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR})
set_source_files_properties(Driver/Version.c PROPERTIES COMPILE_DEFINITIONS TILE_VERSION="${PROJECT_VERSION}")
install(TARGETS TileCodegen EXPORT TileCodegen
        LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT Runtime NAMELINK_COMPONENT SymbolicLink)

# Archives are preferred, so that the library also loads on machines without zstd or hiredis.
find_library(ZSTD_LIBRARY NAMES libzstd.a zstd REQUIRED)
target_link_libraries(TileCodegen PRIVATE ${ZSTD_LIBRARY})
find_library(HIREDIS_LIBRARY NAMES libhiredis.a hiredis)
find_path(HIREDIS_INCLUDE_DIR hiredis/hiredis.h)
if(TILE_WITH_REDIS AND HIREDIS_LIBRARY AND HIREDIS_INCLUDE_DIR)
  target_include_directories(TileCodegen SYSTEM PRIVATE ${HIREDIS_INCLUDE_DIR})
  target_link_libraries(TileCodegen PRIVATE ${HIREDIS_LIBRARY})
  set_source_files_properties(Cache/RedisStore.c PROPERTIES COMPILE_DEFINITIONS TILE_HAVE_HIREDIS)
endif()

include(Host/Prelude.cmake)
