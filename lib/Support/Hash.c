#include "Support/Hash.h"

#include <llvm-c/blake3.h>

_Static_assert(sizeof(llvm_blake3_hasher) <= sizeof(Hasher), "Hasher must hold LLVM's state");

void tile_hash_begin(Hasher *hasher) {
  llvm_blake3_hasher_init((llvm_blake3_hasher *)hasher);
}

void tile_hash_add(Hasher *hasher, const void *bytes, size_t size) {
  llvm_blake3_hasher_update((llvm_blake3_hasher *)hasher, bytes, size);
}

void tile_hash_finish(const Hasher *hasher, void *digest, size_t digest_size) {
  llvm_blake3_hasher_finalize((const llvm_blake3_hasher *)hasher, digest, digest_size);
}

void tile_hash(Bytes bytes, void *digest, size_t digest_size) {
  Hasher hasher;
  tile_hash_begin(&hasher);
  tile_hash_add(&hasher, bytes.data, bytes.size);
  tile_hash_finish(&hasher, digest, digest_size);
}
