#include "IR/Attribute.h"

#include <string.h>

static bool same_optional(OptionalInteger a, OptionalInteger b) {
  return a.present == b.present && (!a.present || a.value == b.value);
}

static bool same_items(const Attr *a, const Attr *b) {
  for (size_t i = 0; i < a->count; i++) {
    if (a->kind == ATTR_KIND_DICTIONARY && strcmp(a->items[i].name, b->items[i].name) != 0)
      return false;
    if (!tile_attr_equal(&a->items[i], &b->items[i]))
      return false;
  }
  return true;
}

bool tile_attr_equal(const Attr *a, const Attr *b) {
  if (a->kind != b->kind || a->integer != b->integer || a->type != b->type || a->count != b->count ||
      !same_optional(a->first, b->first) || !same_optional(a->second, b->second))
    return false;
  if (a->kind == ATTR_KIND_ARRAY || a->kind == ATTR_KIND_DICTIONARY)
    return same_items(a, b);
  size_t size = a->count * (a->kind == ATTR_KIND_STRING ? 1 : sizeof(int64_t));
  return size == 0 || memcmp(a->string, b->string, size) == 0;
}

const Attr *tile_attr_lookup(const Attr *dictionary, const char *name) {
  if (!dictionary || dictionary->kind != ATTR_KIND_DICTIONARY)
    return NULL;
  for (size_t i = 0; i < dictionary->count; i++)
    if (strcmp(dictionary->items[i].name, name) == 0)
      return &dictionary->items[i];
  return NULL;
}
