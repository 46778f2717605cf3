configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_library(MockCuda MODULE Runtime/Inputs/MockCuda.c)
# Like the real driver, it is not instrumented.
target_compile_options(MockCuda PRIVATE -Wno-missing-prototypes -Wno-unused-parameter -fno-sanitize=all)
set_target_properties(MockCuda PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(spoil-cubins Runtime/Inputs/SpoilCubins.c)
target_link_libraries(spoil-cubins PRIVATE ToolsCommon)

include(Host/Inputs/Targets.cmake)
