#include "Common/Tool.h"

#include "Support/System.h"
#include "Support/Utf8.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, WIDEST_EXCERPT = 200 };

const char *tile_severity_name(TileSeverity severity) {
  static const char *const names[] = {
      [TILE_SEVERITY_ERROR] = "error",   [TILE_SEVERITY_WARNING] = "warning", [TILE_SEVERITY_NOTE] = "note",
      [TILE_SEVERITY_MISSED] = "remark", [TILE_SEVERITY_PASSED] = "remark",
  };
  return names[severity];
}

// Input must not steer the terminal, and clients read standard error as UTF-8.
static void put_printable(const char *text, size_t size) {
  for (size_t at = 0; at < size;) {
    size_t shown = text[at] == '\t' || text[at] == '\n' ? 1 : tile_utf8_printable_size((Bytes){text + at, size - at});
    fwrite(shown ? text + at : "?", 1, shown + !shown, stderr);
    at += shown + !shown;
  }
}

// A long line is cut to the part around the caret.
static void print_excerpt(const TileDiagnostic *diagnostic) {
  const char *line = diagnostic->source_line;
  size_t size = diagnostic->source_line_size;
  size_t caret = diagnostic->column ? diagnostic->column - 1 : 0;
  caret = caret < size ? caret : size;
  size_t start = size > WIDEST_EXCERPT && caret > WIDEST_EXCERPT / 2 ? caret - WIDEST_EXCERPT / 2 : 0;
  size_t end = size - start > WIDEST_EXCERPT ? start + WIDEST_EXCERPT : size;
  fputs(start ? "..." : "", stderr);
  put_printable(line + start, end - start);
  fputs(end < size ? "...\n" : "\n", stderr);
  if (!diagnostic->column)
    return;
  fputs(start ? "   " : "", stderr);
  for (size_t i = start; i < caret; i++)
    if ((line[i] & 0xc0) != 0x80) // not the rest of a UTF-8 character
      fputc(line[i] == '\t' ? '\t' : ' ', stderr);
  fputs("^\n", stderr);
}

static void print_message(const TileDiagnostic *diagnostic) {
  fprintf(stderr, "%s: ", tile_severity_name(diagnostic->severity));
  put_printable(diagnostic->message, strlen(diagnostic->message));
  if (diagnostic->name)
    fprintf(stderr, " [%s]", diagnostic->name);
  fputc('\n', stderr);
}

void tile_tool_print_diagnostic(const Tool *tool, const TileDiagnostic *diagnostic) {
  if (diagnostic->severity >= TILE_SEVERITY_MISSED && !tool->show_remarks)
    return;
  const char *place = diagnostic->file ? diagnostic->file : tool->name;
  put_printable(place, strlen(place));
  if (diagnostic->file && diagnostic->line)
    fprintf(stderr, ":%u", diagnostic->line);
  if (diagnostic->file && diagnostic->line && diagnostic->column)
    fprintf(stderr, ":%u", diagnostic->column);
  fputs(": ", stderr);
  print_message(diagnostic);
  if (diagnostic->source_line)
    print_excerpt(diagnostic);
}

static void handle_diagnostic(const TileDiagnostic *diagnostic, void *data) {
  const Tool *tool = data;
  if (tool->handler)
    tool->handler(diagnostic, tool->handler_data);
  else
    tile_tool_print_diagnostic(tool, diagnostic);
}

typedef struct {
  Tool tool;
  TileStatus (*run)(Tool *tool);
} Program;

static TileStatus run_program(void *data) {
  Program *program = data;
  program->tool.arena = tile_arena_create(program->tool.context);
  return program->run(&program->tool);
}

static void do_nothing(int number) {
  (void)number;
}

// The call that would raise the signal fails instead. Unlike SIG_IGN, a handler is not passed on to other programs.
static void disarm(int number) {
  if (signal(number, do_nothing) == SIG_IGN)
    signal(number, SIG_IGN);
}

int tile_tool_main(const char *name, int argc, char **argv, TileStatus (*run)(Tool *tool)) {
  // A closed pipe or a limit on file size is then an error like any other.
  disarm(SIGPIPE);
  disarm(SIGXFSZ);
  setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
  Program program = {{name, argc, argv}, run};
  if (tile_context_create(handle_diagnostic, &program.tool, &program.tool.context) != TILE_OK) {
    fprintf(stderr, "%s: error: out of memory\n", name);
    return EXIT_FAILURE;
  }
  TileStatus status = tile_protect(program.tool.context, run_program, &program);
  tile_context_destroy(program.tool.context);
  if (status == TILE_OK)
    return EXIT_SUCCESS;
  if (program.tool.failure_code)
    return program.tool.failure_code;
  return program.tool.misused ? EXIT_USAGE : EXIT_FAILURE;
}

const char *tile_input_name(const char *path) {
  return strcmp(path, "-") == 0 ? "<stdin>" : path;
}

TileStatus tile_tool_write(Tool *tool, const char *path, Bytes contents) {
  if (path && strcmp(path, "-") != 0)
    return tile_write_file(tool->arena, path, contents);
  int error = tile_write_descriptor(STDOUT_FILENO, contents);
  if (error)
    return tile_fail(tool->context, TILE_ERROR_IO, NO_LOCATION, "cannot write to standard output: %s", strerror(error));
  return TILE_OK;
}

const char *tile_tool_dump_dir(void) {
  return tile_environment("TILE_DUMP_DIR");
}

bool tile_tool_cache_is_off(void) {
  const char *choice = tile_environment("TILE_CACHE");
  return choice && strcmp(choice, "off") == 0;
}
