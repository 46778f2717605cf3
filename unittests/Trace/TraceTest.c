// Sessions, the context's settings that they change, and events in the builder.
#include "tile/Trace.h"
#include "Runtime/JitFixture.h"

static const char marked_source[] = "entry @marked(%n: tile<i32>) { trace.mark \"first\", %n : tile<i32> }";

static TileTraceSession *session_with(TileTraceOptions options) {
  TileTraceSession *session = NULL;
  options.struct_size = sizeof options;
  OK(tile_trace_session_create(context, &options, &session));
  return session;
}

static TileTraceSession *entered(TileTraceOptions options) {
  TileTraceSession *session = session_with(options);
  OK(tile_trace_session_enter(session));
  return session;
}

static TileKernel *call(TileFunction *function, int64_t n) {
  TileKernel *kernel = NULL;
  OK(tile_function_call(context, function, LIST(tile_integer(NULL, n)), NULL, &kernel));
  return kernel;
}

static TileModule *parsed(const char *source) {
  TileModule *module = NULL;
  OK(tile_module_parse(context, NULL, source, strlen(source), &module));
  return module;
}

static bool ptx_has(const TileModule *module, const char *text) {
  TileArtifact *artifact = NULL;
  const char *ptx = NULL;
  OK(tile_compile(module, &(TileCompileOptions){sizeof(TileCompileOptions), .cache = cache, .ptx_only = true},
                  &artifact));
  OK(tile_artifact_part(context, artifact, TILE_PART_DEVICE_SOURCE, &ptx, NULL));
  bool has = strstr(ptx, text);
  tile_artifact_destroy(artifact);
  return has;
}

static TileStatus replace_ptx(void *user_data, const char *ptx, size_t size, const char **rewritten) {
  assert_int_equal(strlen(ptx), size);
  *rewritten = user_data;
  return user_data ? TILE_OK : TILE_ERROR_UNSUPPORTED;
}

static void a_function_is_traced_in_sessions_and_only_there(UNUSED_STATE) {
  for (TileDeviceKind kind = TILE_DEVICE_INTERPRETER; kind <= TILE_DEVICE_SIMULATOR; kind++) {
    TileFunction *function = function_of(kind, marked_source);
    TileKernel *plain = call(function, 1);
    for (int round = 0; round < 2; round++) {
      TileTraceSession *session = entered((TileTraceOptions){0});
      TileKernel *traced = call(function, -7);
      assert_ptr_not_equal(traced, plain);
      call(function, 8);
      OK(tile_kernel_launch(context, plain, LIST(tile_integer(NULL, 1)), NULL));
      OK(tile_trace_session_exit(session));
      assert_ptr_equal(call(function, 1), plain);
      OK(tile_kernel_launch(context, traced, LIST(tile_integer(NULL, 1)), NULL));

      assert_int_equal(tile_trace_launch_count(session), 2);
      assert_null(tile_trace_launch(session, 2));
      const TileTraceLaunch *first = tile_trace_launch(session, 0);
      assert_string_equal(first->kernel, "marked");
      assert_int_equal(first->unit, kind == TILE_DEVICE_SIMULATOR ? TILE_TRACE_INSTRUCTIONS : TILE_TRACE_OPS);
      assert_int_equal(first->event_count, 1);
      assert_string_equal(first->events->name, "first");
      assert_int_equal(first->events->payload_type, TILE_TRACE_PAYLOAD_I32);
      assert_int_equal((int32_t)first->events->payload, -7);
      assert_true(tile_trace_launch(session, 1)->events->time >= first->start + first->duration);
      tile_trace_session_destroy(session);
    }
  }
}

static void a_module_built_earlier_gets_payloads_when_it_is_lowered(UNUSED_STATE) {
  tile_trace_set_payloads(context, false);
  TileModule *module = parsed(marked_source);
  entered((TileTraceOptions){0});
  assert_true(ptx_has(module, "event 1 mark none first"));
  tile_trace_set_payloads(context, true);
  assert_true(ptx_has(module, "event 1 mark i32 first"));
}

static void renaming_an_event_changes_the_text_and_the_key(UNUSED_STATE) {
  TileModule *renamed = parsed("entry @marked(%n: tile<i32>) { trace.mark \"other\", %n : tile<i32> }");
  const char *text = NULL;
  OK(tile_module_text(renamed, &text));
  assert_non_null(strstr(text, "\"other\""));
  assert_false(ptx_has(parsed(marked_source), "trace"));
  assert_false(ptx_has(parsed(marked_source), "trace"));
  assert_int_equal(counted(TILE_CACHE_COMPILES), 1);
  assert_false(ptx_has(renamed, "trace"));
  assert_int_equal(counted(TILE_CACHE_COMPILES), 2);
}

static void build_marked_entry(TileBuilder *builder, const char *symbol, const char *name) {
  TileOp *entry = tile_builder_op(builder, "entry", NULL, 0, NULL, symbol);
  TileBlock *body = tile_builder_begin_region(builder, entry, "%n: tile<i32>");
  tile_trace_build_event(builder, TILE_TRACE_MARK, name, tile_builder_argument(builder, body, 0), true);
  tile_builder_end_region(builder);
}

static void kernels_built_apart_are_numbered_as_one_module(UNUSED_STATE) {
  char merged[1024] = "cuda_tile.module @merged {";
  for (int i = 0; i < 2; i++) {
    TileBuilder *builder = NULL;
    TileModule *module = NULL;
    const char *text = NULL;
    OK(tile_builder_create(context, "part", NULL, 0, &builder));
    build_marked_entry(builder, i ? "sym_name = \"second\"" : "sym_name = \"first\"", i ? "in \"b\"" : "in a");
    OK(tile_builder_finish(builder, &module));
    OK(tile_module_text(module, &text));
    const char *body = strchr(text, '{') + 1;
    (void)snprintf(merged + strlen(merged), sizeof merged - strlen(merged), "%.*s%s", (int)(strrchr(text, '}') - body),
                   body, i ? "}" : "");
  }
  entered((TileTraceOptions){0});
  assert_true(ptx_has(parsed(merged), "event 1 mark u32 in%20a\n// tile-trace event 2 mark u32 in%20%22b%22\n"));
}

static void a_long_name_is_refused_as_the_op_is_built(UNUSED_STATE) {
  TileBuilder *builder = NULL;
  OK(tile_builder_create(context, "m", NULL, 0, &builder));
  *first_error = '\0';
  build_marked_entry(builder, "sym_name = \"k\"", "éééééééééééééééé");
  assert_string_equal(first_error, "");
  build_marked_entry(builder, "sym_name = \"l\"", "éééééééééééééééé!");
  assert_non_null(strstr(first_error, "1 to 32 bytes, found 33"));
  assert_int_equal(tile_builder_finish(builder, NULL), TILE_ERROR_INPUT);
}

static void sessions_nest_and_only_the_outermost_exit_stops_tracing(UNUSED_STATE) {
  TileFunction *function = function_of(TILE_DEVICE_INTERPRETER, marked_source);
  TileTraceSession *outer = entered((TileTraceOptions){0});
  TileTraceSession *inner = entered((TileTraceOptions){0});
  FAILS(tile_trace_session_enter(outer), TILE_ERROR_INPUT, "already active");
  FAILS(tile_trace_session_enter(inner), TILE_ERROR_INPUT, "already active");
  FAILS(tile_trace_session_exit(outer), TILE_ERROR_INPUT, "inside this one is still active");
  call(function, 1);
  OK(tile_trace_session_exit(inner));
  assert_true(tile_trace_is_active(context));
  call(function, 2);
  OK(tile_trace_session_exit(outer));
  assert_false(tile_trace_is_active(context));
  FAILS(tile_trace_session_exit(outer), TILE_ERROR_INPUT, "not active");
  call(function, 3);
  assert_int_equal(tile_trace_launch_count(inner), 1);
  assert_int_equal(tile_trace_launch_count(outer), 2);
}

static void destroying_active_sessions_in_any_order_restores_the_settings(UNUSED_STATE) {
  TileTraceSession *outer = entered((TileTraceOptions){0});
  TileTraceSession *inner = entered((TileTraceOptions){0});
  tile_trace_session_destroy(outer);
  call(function_of(TILE_DEVICE_INTERPRETER, marked_source), 1);
  assert_int_equal(tile_trace_launch_count(inner), 1);
  tile_trace_session_destroy(inner);
  assert_false(tile_trace_is_active(context));
  assert_true(tile_context_caching(context));
}

static void a_session_turns_the_cache_off_and_restores_the_settings(UNUSED_STATE) {
  tile_cache_set_store(cache, store);
  for (int was_on = 0; was_on < 2; was_on++) {
    tile_context_set_caching(context, was_on);
    tile_trace_set_payloads(context, was_on);
    TileTraceSession *session = entered((TileTraceOptions){.payloads = was_on ? TILE_TRACE_NO : TILE_TRACE_YES});
    assert_false(tile_context_caching(context));
    assert_int_equal(tile_trace_payloads(context), !was_on);
    assert_true(ptx_has(parsed(marked_source), "tile-trace"));
    assert_int_equal(counted(TILE_CACHE_WRITES), 0);
    OK(tile_trace_session_exit(session));
    assert_int_equal(tile_context_caching(context), was_on);
    assert_int_equal(tile_trace_payloads(context), was_on);
    assert_false(ptx_has(parsed(marked_source), "tile-trace"));
    assert_int_equal(counted(TILE_CACHE_WRITES), was_on);
  }
}

static void tuning_in_a_session_records_and_stores_nothing(UNUSED_STATE) {
  tile_cache_set_store(cache, store);
  TileTraceSession *session = entered((TileTraceOptions){0});
  float values[32] = {0};
  DLTensor x = floats(values, &(int64_t){32});
  TileFunction *function =
      function_with(TILE_DEVICE_SIMULATOR, scale_source, (TileFunctionOptions){.flags = TILE_FUNCTION_TUNE});
  OK(tile_function_call(context, function, LIST(tile_tensor(NULL, &x), tile_float(NULL, 3)), OVER(x), NULL));
  assert_true(values[31] == 3);
  assert_int_equal(tile_function_counter(function, TILE_FUNCTION_TUNINGS), 1);
  assert_int_equal(tile_trace_launch_count(session), 1);
  assert_int_equal(counted(TILE_CACHE_WRITES), 0);
}

static void a_session_takes_the_hook_and_its_outermost_exit_gives_it_back(UNUSED_STATE) {
  char replacement[] = "// rewritten";
  assert_false(ptx_has(parsed(marked_source), replacement));
  for (int has_hook = 0; has_hook < 2; has_hook++) {
    tile_context_set_ptx_hook(context, has_hook ? replace_ptx : NULL, replacement);
    TileTraceSession *outer = entered((TileTraceOptions){0});
    OK(tile_trace_session_exit(entered((TileTraceOptions){.keep_hook = true})));
    assert_true(tile_context_ptx_hook(context, NULL) && tile_context_ptx_hook(context, NULL) != replace_ptx);
    assert_false(ptx_has(parsed(marked_source), replacement));
    OK(tile_trace_session_exit(outer));
    void *data = NULL;
    assert_true(tile_context_ptx_hook(context, &data) == (has_hook ? replace_ptx : NULL));
    assert_ptr_equal(data, has_hook ? replacement : NULL);
    assert_int_equal(ptx_has(parsed(marked_source), replacement), has_hook);
  }
  TileArtifact *artifact = NULL;
  tile_context_set_ptx_hook(context, replace_ptx, NULL);
  FAILS(tile_compile(parsed(marked_source), NULL, &artifact), TILE_ERROR_UNSUPPORTED, "the hook on PTX failed");
}

static void a_session_told_to_keep_a_hook_fails_and_changes_nothing(UNUSED_STATE) {
  TileTraceSession *session = session_with((TileTraceOptions){.payloads = TILE_TRACE_NO, .keep_hook = true});
  tile_context_set_ptx_hook(context, replace_ptx, NULL);
  FAILS(tile_trace_session_enter(session), TILE_ERROR_INPUT, "may not displace");
  assert_true(tile_context_ptx_hook(context, NULL) == replace_ptx);
  assert_true(!tile_trace_is_active(context) && tile_context_caching(context) && tile_trace_payloads(context));
  tile_context_set_ptx_hook(context, NULL, NULL);
  OK(tile_trace_session_enter(session));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      JIT_TEST(a_function_is_traced_in_sessions_and_only_there),
      JIT_TEST(a_module_built_earlier_gets_payloads_when_it_is_lowered),
      JIT_TEST(renaming_an_event_changes_the_text_and_the_key),
      JIT_TEST(kernels_built_apart_are_numbered_as_one_module),
      JIT_TEST(a_long_name_is_refused_as_the_op_is_built),
      JIT_TEST(sessions_nest_and_only_the_outermost_exit_stops_tracing),
      JIT_TEST(destroying_active_sessions_in_any_order_restores_the_settings),
      JIT_TEST(a_session_turns_the_cache_off_and_restores_the_settings),
      JIT_TEST(tuning_in_a_session_records_and_stores_nothing),
      JIT_TEST(a_session_takes_the_hook_and_its_outermost_exit_gives_it_back),
      JIT_TEST(a_session_told_to_keep_a_hook_fails_and_changes_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
