# What is installed beside the library and the programs, and the packages that CPack makes of it all.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/TileCodegen)
install(EXPORT TileCodegen FILE TileCodegenConfig.cmake NAMESPACE TileCodegen:: DESTINATION ${package_folder}
        COMPONENT Development)
write_basic_package_version_file(TileCodegenConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/TileCodegenConfigVersion.cmake DESTINATION ${package_folder} COMPONENT Development)
install(DIRECTORY include/tile DESTINATION include COMPONENT Development)

# -lTileCodegen needs a symbolic link, which a wheel cannot hold. There a linker script takes its place.
file(CONFIGURE OUTPUT libTileCodegen.ld CONTENT "INPUT(libTileCodegen.so.${PROJECT_VERSION_MAJOR})\n")
install(FILES ${PROJECT_BINARY_DIR}/libTileCodegen.ld DESTINATION ${CMAKE_INSTALL_LIBDIR} RENAME libTileCodegen.so
        COMPONENT LinkerScript EXCLUDE_FROM_ALL)
file(RELATIVE_PATH pkgconfig_to_include /${CMAKE_INSTALL_LIBDIR}/pkgconfig /include)
configure_file(${CMAKE_CURRENT_LIST_DIR}/tilecodegen.pc.in tilecodegen.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tilecodegen.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT Development)

set(manual share/doc/tilecodegen)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${manual} COMPONENT Manual)
install(DIRECTORY docs examples DESTINATION ${manual} USE_SOURCE_PERMISSIONS COMPONENT Manual
        PATTERN __pycache__ EXCLUDE REGEX "examples/CMakeLists.txt" EXCLUDE)
# The library holds code of these, so their terms go with it.
foreach(package IN ITEMS llvm-22-dev libzstd-dev libhiredis-dev)
  file(REAL_PATH /usr/share/doc/${package}/copyright terms)
  install(FILES ${terms} DESTINATION ${manual}/third-party RENAME ${package}.txt COMPONENT Manual OPTIONAL)
endforeach()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME tilecodegen)
string(TOLOWER tilecodegen-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} CPACK_PACKAGE_FILE_NAME)
set(CPACK_PACKAGE_CONTACT "The TileCodegen maintainers")
set(CPACK_PACKAGE_DESCRIPTION "Compiles CUDA Tile IR to PTX and cubins: in place of tileiras, through its own
tools, or as a JIT inside a program.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libdlpack-dev)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # which also has ldconfig run
include(CPack)
