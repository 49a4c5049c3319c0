/* The input is a config file, then the words of a command line, with a NUL after each. */
#include "fuzz.h"

#include "base/array.h"
#include "cli/options.h"
#include "model/request.h"

static bool is_sound(const struct options *options)
{
    return options->interval >= REQUEST_INTERVAL_MIN && options->interval <= REQUEST_INTERVAL_MAX &&
           options->type >= 0 && options->type < TYPE_COUNT && options->snapshots >= 0 &&
           options->snapshots <= REQUEST_SNAPSHOTS_MAX && options->count >= 0 &&
           (!options->command || options->command[0]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = fuzz_text(data, size);
    ARRAY(char *) argv = {0}; /* the config file stands in for the program's name */
    for (char *word = text; word <= text + size; word += strlen(word) + 1)
        array_push(&argv, word);
    array_push(&argv, NULL);

    struct options options;
    options_init(&options);
    struct error error;
    bool accepted = settings_parse(text, "config", options_configure, &options, &error) &&
                    options_parse(&options, (int)argv.count - 1, argv.items, &error) &&
                    options_settle(&options, size % 2, &error);
    fuzz_require(accepted ? is_sound(&options) : error.kind == ERROR_USAGE && *error.cure);
    options_deinit(&options);
    array_free(&argv);
    return 0;
}
