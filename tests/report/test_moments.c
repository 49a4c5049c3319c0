#include "source/record/moment.h"
#include "tests/report/build.h"

#define MINUTE_MS INT64_C(60000)
#define HOUR_MS (60 * MINUTE_MS)
#define OUTSIDE (-1)
#define AMBIGUOUS (-2)

/* From 15:52:47.270 UTC on 31 January 2026, which is 16:52 in this zone. */
#define ZONE "CET-1CEST,M3.5.0,M10.5.0/3"
static const struct date_range hour = {START_MS, START_MS + HOUR_MS};
static const int64_t at_16_utc = START_MS - 47270 + 8 * MINUTE_MS;

static int64_t placed(const char *text, struct date_range range)
{
    struct moment moment;
    struct error error;
    if (!moment_parse(text, &moment, &error))
        fail_msg("%s", error.cause);
    int64_t date;
    unsigned count = moment_place(&moment, range, &date);
    return count == 0 ? OUTSIDE : count == 1 ? date : AMBIGUOUS;
}

TEST(one_instant_can_be_typed_in_many_ways)
{
    static const char *const ways[] = {
        "17:00",
        " 17:00:00\r\n",
        "16:00Z",
        "16:00:00.000z",
        "2026-01-31 17:00:00,000",
        "16:00 UTC",
        "11:00-05:00",
        "21:30 +0530",
        "2026-01-31 17:00",
        "+432.73",
        "+7m12.73s",
        "+ 7 MIN 12730 ms",
        "2026-01-31T16:00:00.000Z",
        "-52m47.27s",
        "2026-1-31  17:00:00 +0100",
    };
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (placed(ways[i], hour) != at_16_utc)
            fail_msg("%s is %lld ms off", ways[i], (long long)(placed(ways[i], hour) - at_16_utc));
}

TEST(a_time_counts_if_its_last_digit_reaches_the_recording)
{
    assert_int_equal(placed("16:52", hour), START_MS - 47270);
    assert_int_equal(placed("16:52:47", hour), START_MS - 270);
    assert_int_equal(placed("16:52:47,05", hour), START_MS - 220);
    assert_int_equal(placed("2026-01-31", hour), at_16_utc - 17 * HOUR_MS);
    static const char *const outside[] = {"16:52:46", "16:51", "17:53",     "17:00Z",
                                          "+61m",     "-2h",   "2026-02-01"};
    for (size_t i = 0; i < COUNT_OF(outside); i++)
        assert_int_equal(placed(outside[i], hour), OUTSIDE);
}

TEST(a_clock_time_finds_its_day_unless_it_has_two)
{
    struct date_range night = {START_MS, START_MS + 12 * HOUR_MS};
    assert_int_equal(placed("03:00", night), at_16_utc + 10 * HOUR_MS);
    struct date_range days = {START_MS, START_MS + 30 * HOUR_MS};
    assert_int_equal(placed("17:00", days), AMBIGUOUS);
    assert_int_equal(placed("03:00", days), at_16_utc + 10 * HOUR_MS);
    assert_int_equal(placed("2026-02-01 17:00", days), at_16_utc + 24 * HOUR_MS);
}

TEST(the_hour_that_clocks_repeat_needs_a_zone)
{
    const int64_t change = INT64_C(1792890000000); /* 2026-10-25T01:00Z */
    struct date_range range = {change - 3 * HOUR_MS, change + 3 * HOUR_MS};
    assert_int_equal(placed("02:30", range), AMBIGUOUS);
    assert_int_equal(placed("2026-10-25 02:30", range), AMBIGUOUS);
    assert_int_equal(placed("02:30+02:00", range), change - HOUR_MS / 2);
    assert_int_equal(placed("03:30", range), change + 3 * HOUR_MS / 2);
}

TEST(what_is_no_time_is_refused)
{
    static const char *const wrong[] = {
        "",           "90",        "90s",           "+",      "+1x",
        "+1 2",       "24:00",     "12:60",         "12:00:", "12:00 pm",
        "2026-02-30", "+1e9",      "+99999999999d", "12:00+", "2026-00-10",
        "+1.2.3",     "12:00:00,", "12:00:00.5,5",  "+1,5m"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        struct moment moment;
        struct error error;
        if (moment_parse(wrong[i], &moment, &error))
            fail_msg("'%s' was accepted", wrong[i]);
        assert_int_equal(error.kind, ERROR_USAGE);
    }
}

int main(void)
{
    setenv("TZ", ZONE, true);
    const struct CMUnitTest tests[] = {
        CASE(one_instant_can_be_typed_in_many_ways),
        CASE(a_time_counts_if_its_last_digit_reaches_the_recording),
        CASE(a_clock_time_finds_its_day_unless_it_has_two),
        CASE(the_hour_that_clocks_repeat_needs_a_zone),
        CASE(what_is_no_time_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
