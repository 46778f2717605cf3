#include "Common/Options.h"

#include "Bytecode/Bytecode.h"
#include "Driver/Version.h"

#include <ctype.h>
#include <string.h>

enum { HELP_COLUMN = 30 };

static bool is_named(const char *name, Bytes given) {
  return name && tile_bytes_equal(given, name);
}

static const Option *find_option(const CommandLine *command_line, Bytes name) {
  for (size_t i = 0; i < command_line->option_count; i++)
    if (is_named(command_line->options[i].name, name) || is_named(command_line->options[i].alias, name))
      return &command_line->options[i];
  return NULL;
}

static const char *dashes(const char *name) {
  return name[1] ? "--" : "-";
}

static void describe_option(Text *text, const Option *option) {
  size_t start = text->size;
  tile_text_printf(text, "  %s%s", dashes(option->name), option->name);
  if (option->alias)
    tile_text_printf(text, ", %s%s", dashes(option->alias), option->alias);
  if (option->value_name)
    tile_text_printf(text, option->implied ? "[=%s]" : " %s", option->value_name);
  int width = (int)(text->size - start);
  if (width + 2 > HELP_COLUMN) {
    tile_text_put(text, "\n");
    width = 0;
  }
  tile_text_printf(text, "%*s%s\n", HELP_COLUMN - width, "", option->help);
}

static TileStatus print_help(Tool *tool, const CommandLine *command_line) {
  Text text = {tool->arena};
  if (command_line->example)
    tile_text_printf(&text, "example: %s %s\n\n", tool->name, command_line->example);
  tile_text_printf(&text, "%s\n\nusage: %s %s\n\noptions:\n", command_line->summary, tool->name, command_line->usage);
  for (size_t i = 0; i < command_line->option_count; i++)
    describe_option(&text, &command_line->options[i]);
  describe_option(&text, &(Option){"h", NULL, "Print this help", .alias = "help"});
  describe_option(&text, &(Option){"version", NULL, "Print the version and the identity of this build"});
  if (command_line->epilogue)
    tile_text_printf(&text, "\n%s\n", command_line->epilogue);
  return tile_tool_write(tool, NULL, (Bytes){text.data, text.size});
}

// Clients read the level of Tile IR from the second line, and key their caches by the whole text.
// `cutile-cache log` knows only NVIDIA's words there, and shows what follows the V.
// Front ends key their caches by this text, so it has all that changes the code.
static TileStatus print_version(Tool *tool) {
  TargetChanges changes;
  TILE_TRY(tile_parse_changes(tool, NULL, NULL, &changes));
  Text text = {tool->arena};
  tile_text_printf(&text, "TileCodegen %s, an open back end for CUDA Tile IR\n", tile_version());
  tile_text_printf(&text, "In place of Cuda compilation tools, release 13.%d, V13.%d.0+TileCodegen-%s\n",
                   BYTECODE_NEWEST_MINOR, BYTECODE_NEWEST_MINOR, tile_version());
  tile_text_printf(&text, "Build %s%s\n", tile_build_identity(tool->arena),
                   tile_describe_target_changes(tool->arena, &changes));
  return tile_tool_write(tool, NULL, (Bytes){text.data, text.size});
}

// Takes the option at argv[*index], and moves the index to its value if that comes apart.
static TileStatus take_option(Tool *tool, const CommandLine *command_line, int *index) {
  const char *argument = tool->argv[*index];
  const char *name = argument + (argument[1] == '-' ? 2 : 1);
  size_t size = strcspn(name, "=");
  const char *value = name[size] ? name + size + 1 : NULL;
  const Option *option = find_option(command_line, (Bytes){name, size});
  if (!option && isupper((unsigned char)name[0])) {
    option = find_option(command_line, (Bytes){name, 1});
    value = name + 1;
  }
  int shown = (int)(name + size - argument);
  if (!option)
    return tile_usage_error(tool, "unknown option '%.*s'; see '%s --help'", shown, argument, tool->name);
  if (option->flag) {
    if (value)
      return tile_usage_error(tool, "option '%.*s' takes no value, but got '%s'", shown, argument, value);
    *option->flag = true;
    return TILE_OK;
  }
  if (!value && !option->implied && *index + 1 == tool->argc)
    return tile_usage_error(tool, "option '%s' needs a value: %s", argument, option->value_name);
  if (!value)
    value = option->implied ? option->implied : tool->argv[++*index];
  if (option->list)
    VECTOR_PUSH(tool->arena, option->list, value);
  else
    *option->value = value;
  return TILE_OK;
}

static TileStatus take_input(Tool *tool, const CommandLine *command_line, const char *argument) {
  if (*command_line->input)
    return tile_usage_error(tool, "expected one input file, but got '%s' and '%s'%s", *command_line->input, argument,
                            command_line->after_dashes ? "; the kernel's arguments go after '--'" : "");
  *command_line->input = argument;
  return TILE_OK;
}

static bool spells(const char *argument, const char *name) {
  return strcmp(argument + (argument[1] == '-' ? 2 : 1), name) == 0;
}

TileStatus tile_parse_command_line(Tool *tool, const CommandLine *command_line, bool *answered) {
  bool options_ended = false;
  *answered = false;
  for (int i = 1; i < tool->argc; i++) {
    const char *argument = tool->argv[i];
    bool is_option = !options_ended && argument[0] == '-' && argument[1];
    if (!is_option && command_line->command) {
      VECTOR_PUSH(tool->arena, command_line->command, argument);
      options_ended = true;
    } else if (options_ended && command_line->after_dashes) {
      VECTOR_PUSH(tool->arena, command_line->after_dashes, argument);
    } else if (!is_option) {
      TILE_TRY(take_input(tool, command_line, argument));
    } else if (strcmp(argument, "--") == 0) {
      options_ended = true;
    } else if (spells(argument, "help") || spells(argument, "h") || spells(argument, "version")) {
      *answered = true;
      return spells(argument, "version") ? print_version(tool) : print_help(tool, command_line);
    } else {
      TILE_TRY(take_option(tool, command_line, &i));
    }
  }
  return TILE_OK;
}

TileStatus tile_require_input(Tool *tool, const char *input) {
  return input ? TILE_OK : tile_usage_error(tool, "no input file; see '%s --help'", tool->name);
}

TileStatus tile_parse_target(Tool *tool, const char *name, const Target **target) {
  TileStatus status = name ? tile_target_find(tool->context, name, target) : TILE_OK;
  tool->misused = status != TILE_OK;
  return status;
}

TileStatus tile_parse_changes(Tool *tool, const char *features, const char *max_shared, TargetChanges *changes) {
  TileStatus status = tile_parse_target_changes(tool->context, features, max_shared, changes);
  tool->misused = status != TILE_OK;
  return status;
}

TileStatus tile_parse_choice(Tool *tool, const char *option, const char *text, const char *choices, int *index) {
  *index = 0;
  for (const char *choice = choices; *choice; ++*index) {
    size_t size = strcspn(choice, "|");
    if (is_named(text, (Bytes){choice, size}))
      return TILE_OK;
    choice += size + (choice[size] != '\0');
  }
  return tile_usage_error(tool, "option '%s' takes %s, but got '%s'", option, choices, text);
}

TileStatus tile_check_previews(Tool *tool, Strings previews) {
  for (size_t i = 0; i < previews.count; i++) {
    char *rest = tile_duplicate_string(tool->arena, previews.items[i], strlen(previews.items[i]));
    while (rest)
      TILE_TRY(tile_parse_choice(tool, "--preview", strsep(&rest, ","), "simt", &(int){0}));
  }
  return TILE_OK;
}

const char *tile_describe_targets(Tool *tool) {
  size_t count = 0;
  const Target *targets = tile_targets(&count);
  Text text = {tool->arena};
  for (size_t i = 0; i < count; i++)
    tile_text_printf(&text, "%s%s", i ? ", " : "targets: ", targets[i].name);
  return tile_text_string(&text);
}
