#include "Gpu/Schedule/Feeds.h"

#include "Analysis/Effects.h"
#include "Gpu/Mma/Operands.h"
#include "Gpu/Schedule/Rereads.h"
#include "Layout/Conversion.h"
#include "Layout/Hardware.h"
#include "Transforms/Rewrite.h"

enum {
  SMALLEST_INDIRECT_BYTES = 1024,
  SMALLEST_VECTOR_BYTES = 128,
  NARROWEST_ASYNC_BYTES = 4,
  BOOKKEEPING_BYTES = 1024
};

static bool reaches_mma(Arena *arena, Map *seen, const Value *value) {
  if (tile_map_get(seen, value))
    return false;
  tile_map_put(arena, seen, value, value);
  FOR_EACH_USE (use, value) {
    const Op *user = use->user;
    tile_check_chain(user);
    if (user->kind == OP_STORE_SHARED && tile_defined_by(tile_operand(user, 1), OP_BUFFER))
      return true;
    if ((user->kind == OP_MMA || user->kind == OP_WGMMA) && tile_use_index(use) == MMA_LEFT)
      return true;
    if (tile_op_keeps_elements(user) && reaches_mma(arena, seen, tile_result(user, 0)))
      return true;
  }
  return false;
}

// Sets the feed's store to one that stages `tile` in the load's own block.
static bool find_store(Feed *feed, const Value *tile) {
  FOR_EACH_USE (use, tile) {
    const Value *buffer = use->user->kind == OP_STORE_SHARED ? tile_operand(use->user, 1) : NULL;
    if (tile_defined_by(buffer, OP_BUFFER) && use->user->parent == feed->load->parent) {
      *feed = (Feed){feed->load, use->user, buffer->type, buffer->layout};
      return true;
    }
  }
  return false;
}

static const Value *rounded_to_tf32(const Value *tile) {
  const Use *use = tile_only_use(tile);
  const Value *cast = use && tile_rounds_to_tf32(use->user) ? tile_result(use->user, 0) : NULL;
  return cast && tile_only_use(cast) ? cast : NULL;
}

bool tile_can_feed(const Op *op) {
  const Type *type = op->kind == OP_LOAD && !tile_has_effect(op) ? tile_result(op, 0)->type : NULL;
  return type && !tile_is_uniform(type) && type->element->kind != TYPE_POINTER && tile_type_bits(type->element) >= 8;
}

Feed tile_indirect_feed(const Pass *pass, const FactTable *facts, Op *load) {
  Access access = tile_access_of(load);
  AccessWidth width = tile_access_width(facts, &access);
  int inner =
      width.contiguous.count ? tile_dim_of_bit(access.type, width.contiguous.columns[0]) : access.type->rank - 1;
  return (Feed){load, NULL, tile_type_with_kind(pass->module, access.type, TYPE_SHARED),
                tile_layout_swizzled(pass->module, access.type, inner)};
}

// The innermost loops that use tensor cores.
static Map find_mma_loops(const Pass *pass) {
  Map loops = {0};
  FOR_EACH_NESTED_OP (op, pass->entry)
    if (tile_is_loop(op) && !tile_contains_loop(op) &&
        (tile_contains_kind(op, OP_WGMMA) || tile_contains_kind(op, OP_MMA)))
      tile_map_put(pass->arena, &loops, op, op);
  return loops;
}

static Feed vector_feed(const Pass *pass, Op *load) {
  const Type *type = tile_type_with_kind(pass->module, tile_result(load, 0)->type, TYPE_SHARED);
  LinearMap in_order = tile_linear_identity(tile_index_bits(type));
  return (Feed){load, NULL, type, tile_layout_shared(pass->module, &in_order)};
}

// A row of biases or scales is small, but a loop of MMAs would stall on it for a whole trip to memory. It is staged
// only if that takes one copy, or a few wide ones.
static bool find_vector_feed(Pass *pass, const FactTable *facts, FitsCopyEngine *fits_copy_engine, Feed *feed) {
  Access access = tile_access_of(feed->load);
  if (!tile_is_vector(access.type) || tile_shared_bytes(access.type) < SMALLEST_VECTOR_BYTES)
    return false;
  *feed = vector_feed(pass, feed->load);
  if (fits_copy_engine)
    return fits_copy_engine(pass, facts, feed);
  return !tile_why_not_async(facts, feed) &&
         tile_type_bytes(access.type->element) << tile_access_width(facts, &access).clipped == VECTOR_BYTES;
}

static bool find_indirect_feed(Pass *pass, const FactTable *facts, Feed *feed) {
  *feed = tile_indirect_feed(pass, facts, feed->load);
  return tile_enclosing_loop(feed->load) && tile_feed_bytes(feed) >= SMALLEST_INDIRECT_BYTES &&
         reaches_mma(pass->arena, &(Map){0}, tile_result(feed->load, 0));
}

Feeds tile_find_feeds(Pass *pass, const FactTable *facts, FitsCopyEngine *fits_copy_engine) {
  Feeds feeds = {0};
  // Consumers that made copies of their own would have to meet at a barrier on each iteration.
  bool takes_vectors = !tile_contains_kind(pass->entry, OP_WARP_ROLES);
  Map mma_loops = takes_vectors ? find_mma_loops(pass) : (Map){0};
  FOR_EACH_NESTED_OP (op, pass->entry) {
    if (!tile_can_feed(op))
      continue;
    const Value *tile = tile_result(op, 0);
    const Value *rounded = fits_copy_engine ? rounded_to_tf32(tile) : NULL;
    Feed feed = {op};
    if (find_store(&feed, tile) || (rounded && find_store(&feed, rounded) && fits_copy_engine(pass, facts, &feed)) ||
        (tile_map_get(&mma_loops, tile_op_parent(op)) && find_vector_feed(pass, facts, fits_copy_engine, &feed)) ||
        find_indirect_feed(pass, facts, &feed))
      VECTOR_PUSH(pass->arena, &feeds, feed);
  }
  return feeds;
}

int64_t tile_feed_bytes(const Feed *feed) {
  return tile_shared_bytes(feed->type);
}

const char *tile_why_not_async(const FactTable *facts, const Feed *feed) {
  Access access = tile_access_of(feed->load);
  AccessWidth width = tile_access_width(facts, &access);
  if (access.data)
    return "its padding is not zero";
  if (tile_type_bytes(feed->type->element) << tile_common_vector_bits(&width, &feed->layout->local) <
      NARROWEST_ASYNC_BYTES)
    return "its rows are not known to be contiguous and aligned to 4 bytes";
  return NULL;
}

int64_t tile_room_for_feeds(Pass *pass, Feeds feeds) {
  int64_t room = tile_setting(pass, ATTR_SHARED_LIMIT);
  // Without roles, scratch space is needed mostly after the loop, when the stages are free again.
  if (tile_contains_kind(pass->entry, OP_WGMMA) || tile_contains_kind(pass->entry, OP_REDUCE))
    room -= tile_setting(pass, ATTR_SCRATCH_LIMIT) + BOOKKEEPING_BYTES;
  FOR_EACH_NESTED_OP (op, pass->entry)
    if (op->kind == OP_BUFFER)
      room -= tile_shared_bytes(tile_result(op, 0)->type) * larger(1, tile_op_integer(op, ATTR_STAGES));
  for (size_t i = 0; i < feeds.count; i++)
    room += feeds.items[i].store ? tile_feed_bytes(&feeds.items[i]) : 0;
  return room;
}

int64_t tile_feed_depth(const Pass *pass, const Feed *feed, int64_t fitting, int64_t most) {
  int64_t ahead = smaller(tile_hint(feed->load, pass->target->hint_key, "latency", most), most);
  int64_t wanted = tile_pass_option(pass, "stages", ahead + 1);
  wanted = tile_setting(pass, ATTR_FALLBACK) >= FALLBACK_FEWER_STAGES ? 2 : larger(2, wanted);
  return smaller(fitting, smaller(wanted, most));
}

void tile_build_feed_buffer(Builder *builder, Feed *feed) {
  feed->buffer = tile_build_value(builder, OP_BUFFER, feed->type, NO_VALUES);
  feed->buffer->layout = feed->layout;
  if (feed->stages > 1)
    tile_op_set_integer(feed->buffer->op, ATTR_STAGES, feed->stages);
}

Value *tile_build_stage(Builder *builder, const Feed *feed, Value *stage) {
  Value *slot = tile_build_value(builder, OP_STAGE, feed->type, VALUES(feed->buffer, stage));
  slot->layout = feed->layout;
  return slot;
}

void tile_redirect_feed(Builder *builder, Feed *feed, Value *slot, Value *token) {
  Value *tile = tile_result(feed->load, 0);
  if (feed->store) {
    Value *staged = tile_operand(feed->store, 0);
    Value *buffer = tile_operand(feed->store, 1);
    tile_op_erase(feed->store);
    tile_replace_op(buffer->op, VALUES(slot));
    if (staged != tile)
      tile_op_erase(staged->op);
  }
  tile_reread_from(builder->module->arena, tile, slot);
  if (tile->uses)
    tile_value_replace(tile, tile_build_value(builder, OP_LOAD_SHARED, tile->type, VALUES(slot)));
  tile_value_replace(tile_result(feed->load, 1), token);
  tile_op_erase(feed->load);
}
