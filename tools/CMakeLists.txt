file(GLOB common CONFIGURE_DEPENDS Common/*.c)
add_library(ToolsCommon OBJECT ${common})
target_include_directories(ToolsCommon PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ToolsCommon PUBLIC TileCodegen m)

file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tile-*)
foreach(program IN LISTS programs)
  file(GLOB sources CONFIGURE_DEPENDS ${program}/*.c)
  add_executable(${program} ${sources})
  target_link_libraries(${program} PRIVATE ToolsCommon)
endforeach()

# tile-as under the name that clients look for, in a folder of its own so that it is on PATH only by choice.
get_target_property(sources tile-as SOURCES)
add_executable(tileiras ${sources})
target_link_libraries(tileiras PRIVATE ToolsCommon)
set_target_properties(tileiras PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/tile)
add_dependencies(tile-as tileiras)

add_executable(cache-bench ${PROJECT_SOURCE_DIR}/utils/benchmark/CacheBench.c ${common})
target_include_directories(cache-bench PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(cache-bench PRIVATE TileCodegen m)

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/utils/fuzz/*.c)
add_executable(tile-fuzz ${sources})
target_include_directories(tile-fuzz PRIVATE ${PROJECT_SOURCE_DIR}/utils)
target_link_libraries(tile-fuzz PRIVATE ToolsCommon)

add_executable(jit-bench ${PROJECT_SOURCE_DIR}/utils/benchmark/JitBench.c)
target_link_libraries(jit-bench PRIVATE ToolsCommon)
