/* The histograms behind the admin port's percentiles. */
#include "server/figures/histogram.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void is_at_most_an_eighth_too_high_at_every_scale(void **state)
{
    for (uint64_t sample = 0; sample < UINT64_MAX / 2; sample += sample / 19 + 1) {
        struct histogram histogram = {0};
        histogram_record(&histogram, sample);
        histogram_record(&histogram, UINT64_MAX);
        assert_in_range(histogram_percentile(&histogram, 0.5), sample, sample + sample / 8);
        assert_int_equal(histogram_percentile(&histogram, 1), UINT64_MAX);
    }
}

static void finds_ranks(void **state)
{
    struct histogram histogram = {0};
    assert_int_equal(histogram_percentile(&histogram, 0.5), 0);
    for (int i = 0; i < 99; i++) {
        histogram_record(&histogram, 7);
    }
    histogram_record(&histogram, 1000);
    assert_int_equal(histogram_percentile(&histogram, 0.99), 7);
    assert_int_equal(histogram_percentile(&histogram, 0.999), 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(is_at_most_an_eighth_too_high_at_every_scale),
        cmocka_unit_test(finds_ranks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
