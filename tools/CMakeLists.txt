file(GLOB common CONFIGURE_DEPENDS Common/*.c)
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tile-*)

foreach(program IN LISTS programs)
  file(GLOB sources CONFIGURE_DEPENDS ${program}/*.c)
  add_executable(${program} ${sources} ${common})
  target_include_directories(${program} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${program} PRIVATE TileCodegen m)
endforeach()
