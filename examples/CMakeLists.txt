# It sees the public headers alone, as any program that embeds the library does.
add_executable(embed embed/Embed.c)
target_include_directories(embed PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(embed PRIVATE $<LINK_ONLY:TileCodegen>)
