// Tiles that are joined from pages of one tensor, as a paged KV cache is read.
#include "fuzz/Places.h"

enum { MOST_PAGES = 8 };

// Joins neighbours, and then the results, until one tile is left.
static Value *join(Generator *g, Value **pages, int count, int dim) {
  if (count == 1)
    return pages[0];
  Value *first = join(g, pages, count / 2, dim);
  Value *second = join(g, pages + count / 2, count / 2, dim);
  Type whole = *first->type;
  whole.shape[dim] *= 2;
  Value *result = tile_build_value(here(g), OP_CAT, tile_type_intern(g->module, &whole), VALUES(first, second));
  tile_op_set_integer(result->op, ATTR_DIM, dim);
  return result;
}

// The part of the page table that one tile needs, or NULL if each page is to have a load of its own.
static Value *maybe_load_entries(Generator *g, int64_t count) {
  return chance(g, 40) ? fuzz_produce(g, fuzz_load, fuzz_tile(g, TYPE_I32, 1, &count), ANY_NUMBERS) : NULL;
}

static Value *page_index(Generator *g, Value *entries, int page, int64_t limit) {
  const Type *one = fuzz_tile(g, TYPE_I32, 1, (int64_t[]){1});
  Value *entry = NULL;
  if (entries)
    entry = tile_build_value(here(g), OP_EXTRACT, one, VALUES(entries, tile_build_integer(here(g), TYPE_I32, page)));
  else
    entry = fuzz_produce(g, fuzz_load, one, ANY_NUMBERS);
  return tile_build_binary_constant(here(g), OP_REMI, tile_build_reshape(here(g), entry, 0, NULL), limit);
}

// Pages have the shape of `page`. In memory they may have a dimension of 1 before it, which the table then indexes.
static void load_pages(Generator *g, const Type *page, int dim, Need need, int count, Value **pages) {
  bool has_own_dim = chance(g, 40);
  const Type *stored =
      has_own_dim ? fuzz_tile(g, kind_of(page), 3, (int64_t[]){1, page->shape[0], page->shape[1]}) : page;
  int paged_dim = has_own_dim ? 0 : dim;
  Place place = fuzz_plan_pages(g, stored, paged_dim, count + pick(g, 4));
  fuzz_give_buffer(g, &place, need, 0);
  Values view = {0};
  fuzz_view(g, &place, PADDING_ZERO, &view);
  VECTOR_PUSH(g->arena, &view, g->token);
  Value *entries = maybe_load_entries(g, count);
  for (int i = 0; i < count; i++) {
    Value *index = page_index(g, entries, i, place.axes[paged_dim].count);
    view.items[1 + paged_dim] = tile_build_resize(here(g), index, place.index_kind, true);
    Op *load = tile_build(here(g), OP_LOAD_VIEW, TYPES(stored, g->token->type), view);
    tile_op_set_integer(load, ATTR_ORDER, ORDER_WEAK);
    pages[i] = tile_build_reshape(here(g), tile_result(load, 0), 2, page->shape);
  }
}

Known fuzz_load_pages(Generator *g, const Type *type, Need need) {
  if (type->rank != 2 || tile_type_bits(type->element) < 8)
    return (Known){0};
  enum { PLAIN, EACH_TRANSPOSED, ALL_TRANSPOSED };
  int order = PICK_WEIGHTED(g, 6, 1, 3);
  Type page = *type;
  if (order != PLAIN) {
    page.shape[0] = type->shape[1];
    page.shape[1] = type->shape[0];
  }
  int dim = chance(g, 30);
  int count = (int)smaller(2 << PICK_WEIGHTED(g, 3, 4, 2), page.shape[dim]);
  page.shape[dim] /= count;
  Value *pages[MOST_PAGES] = {0};
  load_pages(g, tile_type_intern(g->module, &page), dim, need, count, pages);
  const int64_t swap[] = {1, 0};
  for (int i = 0; order == EACH_TRANSPOSED && i < count; i++)
    pages[i] = tile_build_permute(here(g), pages[i], swap);
  Value *whole = join(g, pages, count, order == EACH_TRANSPOSED ? 1 - dim : dim);
  return (Known){order == ALL_TRANSPOSED ? tile_build_permute(here(g), whole, swap) : whole, need};
}
