file(GLOB common CONFIGURE_DEPENDS Common/*.c)
add_library(ToolsCommon OBJECT ${common})
target_include_directories(ToolsCommon PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ToolsCommon PUBLIC TileCodegen m)

# Clients may clear LD_LIBRARY_PATH, and the tree may be moved, so a program finds the library relative to itself.
function(install_tool program folder)
  file(RELATIVE_PATH to_library /${folder} /${CMAKE_INSTALL_LIBDIR})
  set_target_properties(${program} PROPERTIES INSTALL_RPATH $ORIGIN/${to_library})
  install(TARGETS ${program} DESTINATION ${folder} COMPONENT Runtime)
endfunction()

file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tile-*)
foreach(program IN LISTS programs)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${program}/*.c)
  add_executable(${program} ${sources})
  target_link_libraries(${program} PRIVATE ToolsCommon)
  install_tool(${program} bin)
endforeach()
include(tile-exec/SelfTest/Kernels.cmake)

# The programs that front ends look for, in a folder of their own so that they are on PATH only by choice.
function(add_stand_in program)
  add_executable(${program} ${ARGN})
  target_link_libraries(${program} PRIVATE ToolsCommon)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/tile)
  install_tool(${program} libexec/tile)
  add_dependencies(tile-exec ${program})
endfunction()

get_target_property(sources tile-as SOURCES)
add_stand_in(tileiras ${sources})
add_stand_in(tileirdisasm tileirdisasm/Main.c)
add_dependencies(tile-as tileiras)
