/* The man page lists what the tables hold: all of it, nothing else, and in their order. */
#include <stdio.h>
#include <string.h>

#include "cli/option_table.h"
#include "tests/unit/unit.h"
#include "ui/list/columns.h"
#include "ui/screen/keymap.h"

struct listing {
    FILE *stream;
    char *text;
    size_t size;
};

static FILE *listing_open(struct listing *listing)
{
    return listing->stream = open_memstream(&listing->text, &listing->size);
}

static void put_without_markup(const char *line, FILE *out)
{
    for (const char *at = line; *at; at++) {
        if (at[0] == '\\' && at[1] == 'f')
            at += 2;
        else if (*at != '\\')
            fputc(*at, out);
    }
}

/* The tags of the paragraphs under `heading` must be the lines written to `expected`. */
static void assert_tags(const char *heading, struct listing *expected)
{
    FILE *page = fopen(TOP_SRCDIR "/doc/htt.1", "r");
    assert_non_null(page);
    struct listing tags;
    listing_open(&tags);
    bool inside = false;
    for (char line[256]; fgets(line, sizeof line, page);) {
        if (strncmp(line, ".SH ", 4) == 0)
            inside = strncmp(line + 4, heading, strlen(heading)) == 0;
        else if (inside && strncmp(line, ".TP", 3) == 0 && fgets(line, sizeof line, page))
            put_without_markup(line, tags.stream);
    }
    fclose(page);
    fclose(tags.stream);
    fclose(expected->stream);
    assert_string_equal(tags.text, expected->text);
    free(tags.text);
    free(expected->text);
}

TEST(it_lists_the_options)
{
    struct listing options;
    FILE *out = listing_open(&options);
    for (const struct option_row *row = option_table; row->name; row++) {
        if (row->letter)
            fprintf(out, "-%c, ", row->letter);
        fprintf(out, "--%s", row->name);
        if (row->argument)
            fprintf(out, " %s", row->argument);
        fputc('\n', out);
    }
    assert_tags("OPTIONS", &options);
}

TEST(it_lists_the_keys)
{
    struct listing keys;
    FILE *out = listing_open(&keys);
    for (const struct binding *binding = keymap; binding < keymap + keymap_count; binding++) {
        for (size_t i = 0; i < BINDING_KEYS_MAX && binding->keys[i]; i++)
            fprintf(out, "%s%s", i ? " " : "", binding->keys[i]);
        fputc('\n', out);
    }
    assert_tags("KEYS", &keys);
}

TEST(it_lists_the_columns)
{
    struct listing columns;
    FILE *out = listing_open(&columns);
    for (enum thread_column column = 0; column < COLUMN_COUNT; column++)
        fprintf(out, "%s\n", column_contents[column].title);
    assert_tags("COLUMNS", &columns);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_lists_the_options),
        cmocka_unit_test(it_lists_the_keys),
        cmocka_unit_test(it_lists_the_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
