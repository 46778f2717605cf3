# tile-exec lends these files to any Python, so they lie beside tileiras, in the build folder as in a prefix.
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py py.typed)
foreach(file IN LISTS files)
  configure_file(${file} ${PROJECT_BINARY_DIR}/libexec/tile/python/${file} COPYONLY)
  cmake_path(GET file PARENT_PATH folder)
  install(FILES ${file} DESTINATION libexec/tile/python/${folder} COMPONENT Runtime)
endforeach()
