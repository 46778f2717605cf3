// Makes a module op by op. Mnemonics, types and attributes are spelled as in the text form, and `$NAME` in a type or an
// attribute stands for a compile-time value.
//
// The first failure is reported and remembered. Later calls do nothing, give NULL and accept NULL, so only the status
// of tile_builder_finish needs checking.
#ifndef TILE_BUILDER_H
#define TILE_BUILDER_H

#include "tile/Codegen.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Belongs to its context.
typedef struct TileBuilder TileBuilder;

/// These three are lent by one builder, until it is finished, and mean nothing to another.
typedef struct TileOp TileOp;
typedef struct TileBlock TileBlock;
typedef struct TileValue TileValue;

/// Starts a module called `name`. The compile-time values must have names, and are copied.
TILE_CHECKED TileStatus tile_builder_create(TileContext *context, const char *name, const TileArgument *values,
                                            size_t count, TileBuilder **builder);

/// Lends the compile-time values as a map.
const TileArgument *tile_builder_values(const TileBuilder *builder);

/// Sets the place in your source that later ops come from, for diagnostics and profilers.
void tile_builder_locate(TileBuilder *builder, const char *file, unsigned line, unsigned column);

/// Appends an op to the open region, or to the module. Operands are in the order of Tile IR's specification, with NULL
/// for an optional one that is absent. `result_types` reads "tile<i32>, token", and `attributes` is the inside of the
/// generic form's dictionary, as in "value = dense<0> : tile<i32>". Either may be NULL.
TileOp *tile_builder_op(TileBuilder *builder, const char *mnemonic, TileValue *const *operands, size_t operand_count,
                        const char *result_types, const char *attributes);

/// Opens the next region of `op`, which must be the last in the open region. `arguments` reads
/// "%x: tile<ptr<$T>>, %n: tile<i32>", or is NULL.
TileBlock *tile_builder_begin_region(TileBuilder *builder, TileOp *op, const char *arguments);

/// Appends one line of host code, as the text form writes it but without braces. A line such as
/// "host.func @main(%x: tensor<f32[N]>)", "host.for I in (0 to N)", "host.if N > 1" or, after that one's end, "else"
/// opens a region. Host code knows its values by name.
void tile_builder_host(TileBuilder *builder, const char *line);

/// Closes the open region. If it has no terminator, it gets one without operands.
void tile_builder_end_region(TileBuilder *builder);

/// A result of the op, counted from 0. Asking for one that it lacks is a failure.
TileValue *tile_builder_result(TileBuilder *builder, const TileOp *op, size_t index);

/// An argument of the region, counted from 0. Asking for one that it lacks is a failure.
TileValue *tile_builder_argument(TileBuilder *builder, const TileBlock *region, size_t index);

/// Verifies and gives the module. Frees the builder, also on failure. `module` may be NULL, to give up.
TILE_CHECKED TileStatus tile_builder_finish(TileBuilder *builder, TileModule **module);

#ifdef __cplusplus
}
#endif
#endif
