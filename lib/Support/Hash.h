// BLAKE3, for keys and checksums. A shorter digest is a prefix of a longer one.
#pragma once

#include "Support/Text.h"

// Room for LLVM's state, so that only Hash.c needs its header.
typedef struct {
  uint64_t state[240];
} Hasher;

void tile_hash_begin(Hasher *hasher);
void tile_hash_add(Hasher *hasher, const void *bytes, size_t size);
void tile_hash_finish(const Hasher *hasher, void *digest, size_t digest_size);

void tile_hash(Bytes bytes, void *digest, size_t digest_size);
