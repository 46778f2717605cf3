#include "Driver/Version.h"

#include "Support/Bits.h"

#include <link.h>
#include <string.h>

// The linker's name for the library's own ELF header.
extern const ElfW(Ehdr) library_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

const char *tile_version(void) {
  return TILE_VERSION;
}

static void append_build_id(Text *text, const unsigned char *notes, size_t size, int64_t alignment) {
  for (size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= size;) {
    ElfW(Nhdr) note;
    memcpy(&note, notes + offset, sizeof note);
    size_t contents = offset + (size_t)round_up((int64_t)sizeof note + note.n_namesz, alignment);
    for (size_t i = 0; note.n_type == NT_GNU_BUILD_ID && i < note.n_descsz; i++)
      tile_text_printf(text, "%02x", notes[contents + i]);
    offset = contents + (size_t)round_up(note.n_descsz, alignment);
  }
}

const char *tile_build_identity(Arena *arena) {
  const unsigned char *base = (const unsigned char *)&library_header;
  __asm__("" : "+r"(base)); // The image goes on past the header, which the compiler cannot know.
  const ElfW(Phdr) *segments = (const ElfW(Phdr) *)(base + library_header.e_phoff);
  Text text = {arena};
  for (int i = 0; i < library_header.e_phnum; i++)
    if (segments[i].p_type == PT_NOTE)
      append_build_id(&text, base + segments[i].p_vaddr, segments[i].p_memsz, larger((int64_t)segments[i].p_align, 4));
  return tile_text_string(&text);
}
