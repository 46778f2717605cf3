// A program's code: how it is built, what its artifact holds, its place in the cache, and its export.
#include "Host/ProgramFixture.h"

#include "Cache/MemoryCache.h"
#include "Cache/Store.h"
#include "Runtime/Code.h"

#include <sys/stat.h>
#include <unistd.h>

static const char two_kernels[] = "entry @used(%n: tile<i32>) {}\n"
                                  "entry @other() {}\n"
                                  "host.func @main() { host.launch @used grid(1) (4) }\n"
                                  "host.func private @helper() { host.launch @other() }\n"
                                  "host.func @second() { host.launch @other grid(2) () }\n";

static const char *part(TileArtifact *artifact, TilePart which) {
  const char *text = NULL;
  OK(tile_artifact_part(context, artifact, which, &text, NULL));
  return text;
}

static TileStatus compile_over(const char *entry, const char *signatures, TileArtifact **artifact) {
  TileArtifact *kernels = NULL;
  OK(tile_artifact_from_cubin(context, "a cubin", strlen("a cubin"), signatures, &kernels));
  TileStatus status = tile_program_compile(parse(two_kernels), OPTIONS(entry, .kernels = kernels), artifact);
  tile_artifact_destroy(kernels);
  return status;
}

static TileProgram *create(TileDeviceKind kind, const char *entry) {
  TileProgram *program = NULL;
  OK(tile_program_create(parse_programs(), devices[kind], OPTIONS(entry, COMPILING(.cache = cache)), &program));
  return program;
}

static void run_and_destroy(TileDeviceKind kind, TileProgram *program, const char *expected) {
  DLTensor log = new_log(context, devices[kind]);
  OK(tile_program_run(context, program, LIST(tile_tensor("log", &log)), NULL));
  expect_log(context, devices[kind], log, expected);
  tile_program_destroy(program);
}

// ---- Generation ----

static void helpers_that_are_never_called_count_for_nothing(UNUSED_STATE) {
  TileArtifact *artifact = NULL;
  OK(compile_over("main", "entry @used(%n: tile<i32>) {} // 128 threads, 16 bytes of shared memory\nentry @other() {}",
                  &artifact));
  assert_non_null(strstr(part(artifact, TILE_PART_HOST_SOURCE), "}, 128, 16, NULL};"));
  assert_null(strstr(part(artifact, TILE_PART_HOST_SOURCE), "kernel_other"));
  assert_null(strstr(part(artifact, TILE_PART_SIGNATURES), "other"));
  tile_artifact_destroy(artifact);
  OK(tile_program_compile(parse(two_kernels), OPTIONS("main", COMPILING(.ptx_only = 1)), &artifact));
  assert_null(strstr(part(artifact, TILE_PART_DEVICE_SOURCE), "other"));
  tile_artifact_destroy(artifact);
}

static void generation_names_the_kernel_and_the_field_that_it_lacks(UNUSED_STATE) {
  TileArtifact *artifact = NULL;
  TileProgram *program = NULL;
  static const char gridless[] = "entry @k() {}\nhost.func @main() { host.launch @k() }";
  FAILS(tile_program_compile(parse(gridless), NULL, &artifact), TILE_ERROR_INPUT,
        "test.mlir:2:21: the launch of @k has no grid");
  FAILS(tile_program_create(parse(gridless), devices[TILE_DEVICE_INTERPRETER], NULL, &program), TILE_ERROR_INPUT,
        "the launch of @k has no grid");
  FAILS(compile_over("second", "entry @other() {} // 0 bytes of shared memory\nentry @used() {} // 32 threads",
                     &artifact),
        TILE_ERROR_INPUT, "the metadata of @other has no thread count");
  FAILS(compile_over("second", "entry @other() {} // 32 threads", &artifact), TILE_ERROR_INPUT,
        "the metadata of @other has no shared-memory size");
  FAILS(compile_over("main", "entry @used(%n: tile<i64>) {} // 32 threads, 0 bytes of shared memory", &artifact),
        TILE_ERROR_INPUT, "no entry @used with these parameters");
  assert_null(artifact);
  assert_null(program);
}

static void a_program_needs_one_public_function(UNUSED_STATE) {
  TileDevice *device = devices[TILE_DEVICE_INTERPRETER];
  TileProgram *program = NULL;
  FAILS(tile_program_create(parse(two_kernels), device, NULL, &program), TILE_ERROR_INPUT, "but the module has 2");
  FAILS(tile_program_create(parse(two_kernels), device, OPTIONS("helper"), &program), TILE_ERROR_INPUT,
        "no public host function named 'helper'; it has main, second");
  FAILS(tile_program_create(parse(store_source), device, NULL, &program), TILE_ERROR_INPUT, "no public host function");
  FAILS(tile_program_create(parse(scale_source), device, NULL, &program), TILE_ERROR_INPUT, "specialize it first");
}

static void the_builder_makes_what_the_text_does(UNUSED_STATE) {
  TileBuilder *builder = NULL;
  TileModule *module = NULL;
  OK(tile_builder_create(context, "kernels", LIST(tile_type("T", "f16"), tile_integer("STEP", 4)), &builder));
  tile_builder_host(builder, "host.func @main(%x: tensor<$T[N]>)");
  tile_builder_host(builder, "host.for I in (0 to N, step $STEP)");
  tile_builder_host(builder, "host.if I > 0");
  tile_builder_locate(builder, "layer.py", 12, 5);
  tile_builder_host(builder, "host.launch @k grid(N / (I - 4)) (%x)");
  tile_builder_end_region(builder);
  tile_builder_host(builder, "else");
  tile_builder_host(builder, "host.require N > 1");
  for (int i = 0; i < 3; i++)
    tile_builder_end_region(builder);
  tile_builder_begin_region(builder, tile_builder_op(builder, "entry", NULL, 0, NULL, "sym_name = \"k\""),
                            "%p: tile<ptr<$T>>");
  tile_builder_end_region(builder);
  OK(tile_builder_finish(builder, &module));
  const char *built = NULL;
  const char *parsed = NULL;
  OK(tile_module_text(module, &built));
  OK(tile_module_text(
      parse("entry @k(%p: tile<ptr<f16>>) {}\n"
            "host.func @main(%x: tensor<f16[N]>) { host.for I in (0 to N, step 4) {\n"
            "  host.if I > 0 { host.launch @k grid(N / (I - 4)) (%x) } else { host.require N > 1 } } }"),
      &parsed));
  assert_string_equal(built, parsed);
  TileProgram *program = NULL;
  OK(tile_program_create(module, devices[TILE_DEVICE_INTERPRETER], NULL, &program));
  DLTensor x = {(uint16_t[8]){0}, {kDLCPU, 0}, 1, {kDLFloat, 16, 1}, &(int64_t){8}};
  FAILS(tile_program_run(context, program, LIST(tile_tensor("x", &x)), NULL), TILE_ERROR_INPUT,
        "layer.py:12:5: in @main: 8 is divided");
  tile_program_destroy(program);
}

static TileStatus build(const char *first, const char *second, const char *mnemonic) {
  TileBuilder *builder = NULL;
  OK(tile_builder_create(context, NULL, NULL, 0, &builder));
  tile_builder_host(builder, first);
  tile_builder_host(builder, second);
  if (mnemonic)
    tile_builder_op(builder, mnemonic, NULL, 0, "token", NULL);
  return tile_builder_finish(builder, &(TileModule *){NULL});
}

static void the_builder_refuses_host_code_out_of_place(UNUSED_STATE) {
  FAILS(build("host.let A = 1", "", NULL), TILE_ERROR_INPUT, "expected 'host.func'");
  FAILS(build("host.func @f()", "else", NULL), TILE_ERROR_INPUT, "'else' must follow");
  FAILS(build("host.func @f()", "host.let A = B", NULL), TILE_ERROR_INPUT, "B is not defined here");
  FAILS(build("host.func @f()", "host.let A = 1", "make_token"), TILE_ERROR_INPUT, "cannot be inside a host function");
  FAILS(build("host.func @f()", "host.let A = 1", NULL), TILE_ERROR_INPUT, "a region of @f is still open");
}

// ---- Artifacts and the cache ----

static void both_sources_can_be_read_back_apart_and_together(UNUSED_STATE) {
  TileArtifact *artifact = NULL;
  OK(tile_program_compile(parse(two_kernels), OPTIONS("main", COMPILING("sm_80", .ptx_only = 1)), &artifact));
  const char *device = part(artifact, TILE_PART_DEVICE_SOURCE);
  const char *host = part(artifact, TILE_PART_HOST_SOURCE);
  const char *both = part(artifact, TILE_PART_ALL_SOURCE);
  assert_non_null(strstr(device, ".entry used("));
  assert_non_null(strstr(host, "// Target: sm_80\n// Entry: \"main\"\n"));
  assert_memory_equal(both, device, strlen(device));
  assert_memory_equal(both + strlen(device) - 1, "\n\n", 2);
  assert_string_equal(both + strlen(device) + 1, host);
  assert_ptr_equal(part(artifact, TILE_PART_ALL_SOURCE), both);
  tile_artifact_destroy(artifact);
}

static void a_program_is_cached_with_its_plan_and_its_sources_load_on_request(UNUSED_STATE) {
  tile_cache_set_store(cache, store);
  TileProgram *cold = create(TILE_DEVICE_CUDA, "order");
  tile_cache_clear_memory(cache);
  TileProgram *warm = create(TILE_DEVICE_CUDA, "order");
  assert_int_equal(counted(TILE_CACHE_COMPILES), 1);
  assert_int_equal(counted(TILE_CACHE_LINKS), 1);
  assert_int_equal(counted(TILE_CACHE_STORE_HITS), 1);
  TileArtifact *restored = tile_program_artifact(warm);
  assert_int_equal(restored->entry->header.kind, ENTRY_PROGRAM);
  assert_null(restored->entry->contents.members[MEMBER_HOST_SOURCE].data);
  assert_null(restored->entry->contents.members[MEMBER_PTX].data);
  for (TilePart which = 0; which <= TILE_PART_ALL_SOURCE; which++)
    assert_string_equal(part(restored, which), part(tile_program_artifact(cold), which));
  assert_int_equal(tile_remove_tree(folder), 0);
  assert_non_null(part(restored, TILE_PART_HOST_SOURCE));
  assert_int_equal(mkdir(folder, 0700), 0);
  // The entry alone makes a program, with no module.
  for (TileDeviceKind kind = TILE_DEVICE_SIMULATOR; kind <= TILE_DEVICE_CUDA; kind++) {
    TileProgram *loaded = NULL;
    OK(tile_program_load(context, devices[kind], restored, NULL, &loaded));
    run_and_destroy(kind, loaded, "1 2 3 4");
  }
  run_and_destroy(TILE_DEVICE_CUDA, warm, "1 2 3 4");
  tile_program_destroy(cold);
}

static void other_host_code_is_another_entry_but_compiles_no_kernel_again(UNUSED_STATE) {
  run_and_destroy(TILE_DEVICE_CUDA, create(TILE_DEVICE_CUDA, "order"), "1 2 3 4");
  TileProgram *twice = create(TILE_DEVICE_CUDA, "twice");
  assert_non_null(strstr(part(tile_program_artifact(twice), TILE_PART_HOST_SOURCE), "run_test_twice"));
  run_and_destroy(TILE_DEVICE_CUDA, twice, "7 7");
  assert_int_equal(counted(TILE_CACHE_COMPILES), 1);
}

// Stores the program's entry again, with one member changed.
static void replace_member(const TileProgram *program, Member member, const char *text) {
  const CacheEntry *entry = tile_program_artifact(program)->entry;
  EntryContents contents = entry->contents;
  contents.members[member] = (Bytes){text, strlen(text)};
  Arena *arena = tile_arena_create(context);
  Bytes bytes = tile_encode_entry(arena, &entry->key, ENTRY_PROGRAM, &contents);
  assert_int_equal(store->callbacks.write(store->user_data, &entry->key, bytes.data, bytes.size), 0);
  tile_arena_destroy(arena);
  tile_cache_clear_memory(cache);
}

static void a_missing_optional_member_reads_as_absent_after_a_restore(UNUSED_STATE) {
  tile_cache_set_store(cache, store);
  TileProgram *cold = create(TILE_DEVICE_CUDA, "order");
  assert_non_null(tile_program_artifact(cold)->entry->contents.members[MEMBER_TILE_IR].data);
  replace_member(cold, MEMBER_TILE_IR, "");
  TileProgram *warm = create(TILE_DEVICE_CUDA, "order");
  assert_int_equal(counted(TILE_CACHE_LINKS), 1);
  Bytes absent = {"?", 1};
  OK(tile_cache_member(cache, context, tile_program_artifact(warm)->entry, MEMBER_TILE_IR, &absent));
  assert_int_equal(absent.size, 0);
  for (TilePart which = 0; which <= TILE_PART_ALL_SOURCE; which++)
    assert_string_equal(part(tile_program_artifact(warm), which), part(tile_program_artifact(cold), which));
  run_and_destroy(TILE_DEVICE_CUDA, warm, "1 2 3 4");
  tile_program_destroy(cold);
}

static void an_entry_without_host_source_or_with_a_refused_cubin_is_made_again(UNUSED_STATE) {
  tile_cache_set_store(cache, store);
  TileProgram *cold = create(TILE_DEVICE_CUDA, "order");
  replace_member(cold, MEMBER_HOST_SOURCE, "");
  run_and_destroy(TILE_DEVICE_CUDA, create(TILE_DEVICE_CUDA, "order"), "1 2 3 4");
  replace_member(cold, MEMBER_CUBIN, "no cubin");
  run_and_destroy(TILE_DEVICE_CUDA, create(TILE_DEVICE_CUDA, "order"), "1 2 3 4");
  assert_int_equal(counted(TILE_CACHE_REJECTS), 2);
  assert_int_equal(counted(TILE_CACHE_LINKS), 3);
  assert_int_equal(counted(TILE_CACHE_COMPILES), 1);
  tile_program_destroy(cold);
}

// ---- Export ----

static const char *in_folder(char path[static 512], const char *name) {
  (void)snprintf(path, 512, "%s/%s", folder, name);
  return path;
}

static void export_passes_compile_options_with_source_and_only_link_options_with_an_object(UNUSED_STATE) {
  char compiler[512];
  char path[512];
  char log[1024] = "";
  FILE *file = fopen(in_folder(compiler, "a compiler"), "w");
  if (!file)
    abort();
  // It logs its arguments without their folders, and makes its output.
  (void)fputs(
      "#!/bin/sh\nfor word; do\n  printf '<%s>' \"${word##/*/}\"\n  [ \"$last\" = -o ] && echo made > \"$word\"\n"
      "  last=$word\ndone >> \"$0.log\"\necho >> \"$0.log\"\n",
      file);
  (void)fclose(file);
  assert_int_equal(chmod(compiler, 0700), 0);
  TileArtifact *artifact = NULL;
  OK(tile_program_compile(parse(two_kernels), OPTIONS("main", COMPILING(.ptx_only = 1)), &artifact));
  TileExportOptions options = {sizeof options, compiler, STRINGS("-DA=\"b c\"", "$(d); *", ""),
                               STRINGS("-Wl,-rpath,$ORIGIN", "-lm")};
  OK(tile_program_export(context, artifact, in_folder(path, "out.so"), &options));
  assert_int_equal(access(path, R_OK), 0);
  file = fopen(in_folder(path, "a compiler.log"), "r");
  if (!file)
    abort();
  assert_true(fread(log, 1, sizeof log - 1, file) > 0);
  (void)fclose(file);
  assert_string_equal(log, "<program.c><-o><program.o><-O2><-fPIC><-c><-DA=\"b c\"><$(d); *><>\n"
                           "<program.o><-o><program.so><-shared><-pthread><-ldl><-Wl,-rpath,$ORIGIN><-lm>\n");
  tile_artifact_destroy(artifact);
}

static void a_failed_export_says_why_and_leaves_no_file(UNUSED_STATE) {
  char path[512];
  TileArtifact *program = NULL;
  TileArtifact *kernels = NULL;
  OK(tile_program_compile(parse(two_kernels), OPTIONS("main", COMPILING(.ptx_only = 1)), &program));
  OK(tile_compile(parse(two_kernels), COMPILING(.ptx_only = 1), &kernels));
  in_folder(path, "out.so");
  FAILS(tile_program_export(context, kernels, path, NULL), TILE_ERROR_INPUT, "the artifact has no host source");
  FAILS(tile_program_export(context, program, path,
                            &(TileExportOptions){sizeof(TileExportOptions), .link_options = STRINGS("-lnonesuch")}),
        TILE_ERROR_IO, "nonesuch");
  assert_int_not_equal(access(path, F_OK), 0);
  tile_artifact_destroy(program);
  tile_artifact_destroy(kernels);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      JIT_TEST(helpers_that_are_never_called_count_for_nothing),
      JIT_TEST(generation_names_the_kernel_and_the_field_that_it_lacks),
      JIT_TEST(a_program_needs_one_public_function),
      JIT_TEST(the_builder_makes_what_the_text_does),
      JIT_TEST(the_builder_refuses_host_code_out_of_place),
      JIT_TEST(both_sources_can_be_read_back_apart_and_together),
      JIT_TEST(a_program_is_cached_with_its_plan_and_its_sources_load_on_request),
      JIT_TEST(other_host_code_is_another_entry_but_compiles_no_kernel_again),
      JIT_TEST(a_missing_optional_member_reads_as_absent_after_a_restore),
      JIT_TEST(an_entry_without_host_source_or_with_a_refused_cubin_is_made_again),
      JIT_TEST(export_passes_compile_options_with_source_and_only_link_options_with_an_object),
      JIT_TEST(a_failed_export_says_why_and_leaves_no_file),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
