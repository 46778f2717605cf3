# Defines the target StaticLLVM. LLVM is linked statically because PyTorch processes already hold other LLVMs.
find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config)
if(LLVM_CONFIG)
  execute_process(COMMAND ${LLVM_CONFIG} --version OUTPUT_VARIABLE LLVM_VERSION OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT LLVM_VERSION MATCHES "^22\\.")
  unset(LLVM_CONFIG CACHE)
  message(FATAL_ERROR
    "TileCodegen needs LLVM 22 with its static libraries and the NVPTX target. Install llvm-22-dev and "
    "llvm-22-tools (Debian, or https://apt.llvm.org on Ubuntu), or pass -DLLVM_CONFIG=/path/to/llvm-config.")
endif()

function(ask_llvm_config variable)
  execute_process(COMMAND ${LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE
                  COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(answer)
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()

ask_llvm_config(LLVM_INCLUDE_DIR --includedir)
ask_llvm_config(LLVM_TOOLS_DIR --bindir)
ask_llvm_config(LLVM_ARCHIVES --link-static --libfiles nvptx passes linker bitreader)
# The other machine's llvm-config cannot run here. Its files have the same names, below the root of the cross build.
if(CMAKE_CROSSCOMPILING AND EXISTS ${CMAKE_FIND_ROOT_PATH}${LLVM_INCLUDE_DIR})
  list(TRANSFORM LLVM_INCLUDE_DIR PREPEND ${CMAKE_FIND_ROOT_PATH})
  list(TRANSFORM LLVM_ARCHIVES PREPEND ${CMAKE_FIND_ROOT_PATH})
endif()
find_library(ZLIB_LIBRARY z REQUIRED)

add_library(StaticLLVM INTERFACE)
target_include_directories(StaticLLVM SYSTEM INTERFACE ${LLVM_INCLUDE_DIR})
target_link_libraries(StaticLLVM INTERFACE ${LLVM_ARCHIVES} ${ZLIB_LIBRARY} stdc++)
