// Tells UTF-8 from other bytes.
#pragma once

#include "Support/Text.h"

// The size of the character that `text` starts with; 0 if that is no UTF-8, or there is none.
size_t tile_utf8_character_size(Bytes text);

// The same, but 0 for what could steer a terminal or end a line too: a control character, U+2028, U+2029, and the two
// noncharacters that YAML forbids.
size_t tile_utf8_printable_size(Bytes text);

// How much of the start of `text` is whole, valid characters.
size_t tile_utf8_valid_size(Bytes text);
