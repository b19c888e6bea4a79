// What the benchmarks work out from their times.
#ifndef VOLLEY_BENCH_STATISTICS_H
#define VOLLEY_BENCH_STATISTICS_H

#include <stddef.h>

// Sorts the values, and returns the one that this share of them is not above.
double quantile(double *values, size_t count, double share);

// The mean over the frames of each one's fastest repeat. Other work on the machine only ever adds time, so this varies
// far less between runs than a mean does (Chen and Revels, 2016). `times` has each repeat's frames in turn.
double best_time(const double *times, size_t frames, size_t repeats);

// The standard deviation of the logarithms; negative for fewer than two values.
double log_deviation(const double *values, size_t count);

// The value that the magnitude of Student's t exceeds with this chance.
double student_t(double chance, size_t degrees);

#endif
