# Sets the variable to the file's bytes, as a list for an initialiser in C. A change to the file configures again.
function(read_as_c_bytes file variable)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} digits HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes ${digits})
  set(${variable} ${bytes} PARENT_SCOPE)
endfunction()
