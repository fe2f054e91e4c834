#include "server/figures/histogram.h"

#include <sys/param.h>

enum {
    STEPS = 1 << HISTOGRAM_FRACTION_BITS
};

static unsigned bucket_of(uint64_t sample)
{
    unsigned shift = (unsigned)(63 - __builtin_clzll(sample | STEPS)) - HISTOGRAM_FRACTION_BITS;
    return shift * STEPS + (unsigned)(sample >> shift);
}

uint64_t histogram_largest_in(unsigned bucket)
{
    unsigned shift = MAX(bucket / STEPS, 1) - 1;
    return ((uint64_t)(bucket - shift * STEPS + 1) << shift) - 1;
}

void histogram_record(struct histogram *histogram, uint64_t sample)
{
    histogram->sum += sample;
    histogram->largest = MAX(histogram->largest, sample);
    histogram->counts[bucket_of(sample)]++;
}

uint64_t histogram_percentile(const struct histogram *histogram, double fraction)
{
    uint64_t total = 0;
    for (unsigned bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        total += histogram->counts[bucket];
    }
    uint64_t seen = 0;
    for (unsigned bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        seen += histogram->counts[bucket];
        if (seen > 0 && (double)seen >= fraction * (double)total) {
            return MIN(histogram_largest_in(bucket), histogram->largest);
        }
    }
    return 0;
}
