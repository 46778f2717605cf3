# Exported C begins with these files. This makes a list of bytes of each, for Host/Source.c to include.
foreach(file IN ITEMS Host/Prelude/Interface Runtime/Pairs Host/Prelude/Checks Host/Prelude/Driver)
  cmake_path(GET file FILENAME part)
  read_as_c_bytes(${CMAKE_CURRENT_SOURCE_DIR}/${file}.h bytes)
  file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/generated/Host/${part}.bytes CONTENT "${bytes}\n")
endforeach()
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/Source.c PROPERTIES
                            INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
