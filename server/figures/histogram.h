/* Durations, counted in buckets that are an eighth of a power of two wide. One writer at a time; readers take no lock.
 */
#ifndef SERVER_ADMIN_HISTOGRAM_H
#define SERVER_ADMIN_HISTOGRAM_H

#include <stdint.h>

enum {
    HISTOGRAM_FRACTION_BITS = 3,
    HISTOGRAM_BUCKETS = 64 << HISTOGRAM_FRACTION_BITS,
};

struct histogram {
    uint64_t sum;
    uint64_t largest;
    uint64_t counts[HISTOGRAM_BUCKETS];
};

void histogram_record(struct histogram *histogram, uint64_t sample);

uint64_t histogram_largest_in(unsigned bucket);

/* A value that `fraction` of the samples do not exceed, at most an eighth too high. Zero if there are none. */
uint64_t histogram_percentile(const struct histogram *histogram, double fraction);

#endif
