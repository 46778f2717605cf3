add_library(SimulatedCuda MODULE ${CMAKE_CURRENT_LIST_DIR}/SimulatedCuda.c)
# Like the real driver, it is not instrumented.
target_compile_options(SimulatedCuda PRIVATE -Wno-missing-prototypes -Wno-unused-parameter -fno-sanitize=all)
target_link_libraries(SimulatedCuda PRIVATE TileCodegen)

foreach(name IN ITEMS ProgramTest ProgramCodeTest ProgramMemoryTest ProgramThreadsTest)
  target_compile_definitions(${name} PRIVATE MOCK_CUDA="$<TARGET_FILE:SimulatedCuda>")
  add_dependencies(${name} SimulatedCuda)
endforeach()
