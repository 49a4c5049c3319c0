/* The canvas, and what is drawn on it with no knowledge of threads. */
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "tests/unit/unit.h"
#include "ui/draw/chart.h"
#include "ui/draw/names.h"
#include "ui/draw/strip.h"
#include "ui/screen/keymap.h"

static struct canvas canvas;

static struct pen blank(int width, int height)
{
    canvas_reset(&canvas, width, height);
    return canvas_pen(&canvas);
}

static const char *line(int y)
{
    static char text[1024];
    char *end = text;
    for (int x = 0; x < canvas.width; x++)
        if (canvas_line(&canvas, y)[x].character)
            end += wctomb(end, (wchar_t)canvas_line(&canvas, y)[x].character);
    *end = '\0';
    return text;
}

TEST(control_characters_never_reach_a_cell)
{
    struct pen pen = blank(12, 1);
    pen_text(&pen, ROLE_TEXT, "a\033[2J\n\xc2\x9b\x7f\xff\tb");
    assert_string_equal(line(0), "a?[2J???\xef\xbf\xbd?b ");
}

TEST(text_is_clipped_by_cells_not_bytes)
{
    struct pen pen = blank(6, 3);
    pen_text(&pen, ROLE_TEXT, "検索中");
    pen_newline(&pen);
    pen_text(&pen, ROLE_TEXT, "検索中だ");
    pen_newline(&pen);
    pen_right(&pen, ROLE_TEXT, "é索");
    assert_string_equal(line(0), "検索中");
    assert_string_equal(line(1), "検索… ");
    assert_string_equal(line(2), "   é索");
}

TEST(paragraphs_break_at_spaces_and_keep_their_indent)
{
    struct pen pen = blank(12, 3);
    pen.x = 2;
    pen_paragraph(&pen, ROLE_TEXT, "one two three abcdefghijklmnop", 3);
    assert_string_equal(line(0), "  one two   ");
    assert_string_equal(line(1), "  three abcd");
    assert_string_equal(line(2), "  efghijklm…");
    assert_int_equal(paragraph_lines("one two three", 8), 2);
}

static const char *strip_at(int width)
{
    struct pen pen = blank(width, 1);
    struct strip strip = {0};
    static const char *const words[] = {"first", "least", "less", "right"};
    static const int ranks[] = {1, 3, 2, 1};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        strip.right = i == 3;
        strip_phrase(&strip, ranks[i]);
        strip_add(&strip, ROLE_TEXT, "%s", words[i]);
    }
    strip_draw(&strip, &pen);
    return line(0);
}

TEST(phrases_give_way_by_rank)
{
    assert_string_equal(strip_at(27), "first  least  less    right");
    assert_string_equal(strip_at(20), "first  less    right");
    assert_string_equal(strip_at(12), "first  right");
}

TEST(a_history_reads_from_oldest_to_newest)
{
    struct history history = {{100, 50, 5, 0, NAN}, 5};
    assert_string_equal(chart_history(&history, 100).text, " ▁▂▅█");
    history.values[0] = 400;
    assert_string_equal(chart_history(&history, 100).text, " ▁▁▂█");
}

static const char *clipped(char *text, int width)
{
    struct pen pen = blank(width, 1);
    pen_text(&pen, ROLE_TEXT, text);
    free(text);
    static char copy[1024];
    text_store(copy, sizeof copy, line(0));
    return text_trim(copy);
}

static const char *among(const char *name, const char *other, const char *third)
{
    return clipped(name_shorten(name, (const char *[]){name, other, third}, 3, 15), 15);
}

TEST(long_names_keep_what_tells_them_apart)
{
    const char *search = "opensearch[n1][search][T#3]";
    assert_string_equal(among(search, "opensearch[n1][write][T#1]", "main"), "…[search][T#3]");
    assert_string_equal(among(search, "opensearch[keepAlive/2.19.1]", "main"), "…[search][T#3]");
    assert_string_equal(among("opensearch[n1][transport_worker][T#2]", search,
                              "opensearch[n1][transport_worker][T#1]"),
                        "…[transport…#2]");
    assert_string_equal(among("C2 CompilerThread0", "C1 CompilerThread0", ""), "C2 CompilerThr…");
    assert_string_equal(among("C2 CompilerThread0", "C2 CompilerThread1", ""), "C2 CompilerTh…0");
    assert_string_equal(among("http-nio-8080-exec-10", "http-nio-8080-Poller", ""),
                        "…8080-exec-10");
    assert_string_equal(among("short", "shorter", ""), "short");
}

TEST(names_that_differ_only_in_a_number_stay_different)
{
    static const char *const forms[][2] = {
        {"ForkJoinPool.commonPool-worker-", ""},      {"pool-", "-thread-of-the-scheduler"},
        {"kafka-request-handler-", "-of-broker-one"}, {"elasticsearch[node][management][T#", "]"},
        {"検索スレッドのとても長い名前", "番"},
    };
    for (size_t form = 0; form < COUNT_OF(forms); form++) {
        char names[24][80];
        const char *others[COUNT_OF(names)];
        char shown[COUNT_OF(names)][80];
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            snprintf(names[i], sizeof names[i], "%s%zu%s", forms[form][0], i + 1, forms[form][1]);
            others[i] = names[i];
        }
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            text_store(shown[i], sizeof shown[i],
                       clipped(name_shorten(names[i], others, COUNT_OF(names), 15), 15));
            for (size_t earlier = 0; earlier < i; earlier++)
                assert_string_not_equal(shown[i], shown[earlier]);
        }
    }
}

static const char *function_in(int width, const char *text)
{
    return clipped(function_shorten(text, width), width);
}

TEST(long_functions_keep_their_own_name)
{
    const char *java = "org.opensearch.search.query.QueryPhase.execute(QueryPhase.java:155)";
    assert_string_equal(function_in(80, java), java);
    assert_string_equal(function_in(50, java), "o.o.s.q.QueryPhase.execute(QueryPhase.java:155)");
    assert_string_equal(function_in(40, java), "o.o.s.q.QueryPhase.execute(:155)");
    assert_string_equal(function_in(22, java), "…QueryPhase.execute(:…");
    assert_string_equal(
        function_in(50, "std::vector<std::pair<int, long>>::push_back(int const&) (vector.h:12)"),
        "std::vector<…>::push_back(…) (vector.h:12)");
    assert_string_equal(function_in(25, "ClassLoaderDataGraph::roots_cld_do"),
                        "ClassLoaderD…roots_cld_do");
    assert_string_equal(function_in(16, "Main.lambda$start$11"), "…lambda$start$11");
    assert_string_equal(function_in(16, "libstdc++.so.6+0x8917c"), "…so.6+0x8917c");
    assert_string_equal(clipped(doing_shorten("stuck 14s: read in read_reply", 22), 22),
                        "stuck 14s: read_reply");
}

TEST(any_text_can_be_shortened_to_any_width)
{
    static const char *const pieces[] = {"a", "bc", ".", "::", "<", ">",  "(",    ")",  "[",
                                         "]", "#",  "1", " ",  "$", "検", " in ", ": ", "\033"};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        char texts[2][128] = {"", ""};
        for (int i = 0; i < 2; i++) {
            char *end = stpcpy(texts[i], i ? texts[0] : "");
            end -= i && end > texts[i] && (unsigned char)end[-1] < 0x80;
            for (uint64_t count = random_next(&seed) % 12; count > 0; count--)
                end = stpcpy(end, pieces[random_next(&seed) % COUNT_OF(pieces)]);
        }
        int width = (int)(random_next(&seed) % 24);
        char *results[] = {function_shorten(texts[1], width), doing_shorten(texts[1], width),
                           name_shorten(texts[1], (const char *[]){texts[0]}, 1, width)};
        for (size_t i = 0; i < COUNT_OF(results); i++) {
            assert_null(strstr(clipped(text_valid(results[i]), 200), "\xef\xbf\xbd"));
            if (text_width(texts[1]) <= width)
                assert_string_equal(results[i], texts[1]);
            free(results[i]);
        }
    }
}

TEST(every_action_has_a_key_of_its_own)
{
    for (enum action action = ACTION_NONE + 1; action < ACTION_PICK; action++)
        assert_int_equal(keymap_action(keymap_key(action)), action);
    for (size_t i = 0; i < keymap_count; i++)
        for (size_t k = 0; k < BINDING_KEYS_MAX && keymap[i].keys[k]; k++)
            assert_int_equal(keymap_action(keymap[i].keys[k]), keymap[i].action);
}

int main(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(control_characters_never_reach_a_cell),
        cmocka_unit_test(text_is_clipped_by_cells_not_bytes),
        cmocka_unit_test(paragraphs_break_at_spaces_and_keep_their_indent),
        cmocka_unit_test(phrases_give_way_by_rank),
        cmocka_unit_test(a_history_reads_from_oldest_to_newest),
        cmocka_unit_test(long_names_keep_what_tells_them_apart),
        cmocka_unit_test(names_that_differ_only_in_a_number_stay_different),
        cmocka_unit_test(long_functions_keep_their_own_name),
        cmocka_unit_test(any_text_can_be_shortened_to_any_width),
        cmocka_unit_test(every_action_has_a_key_of_its_own),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    canvas_deinit(&canvas);
    return failed;
}
