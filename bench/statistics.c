#include "statistics.h"

#include <math.h>
#include <stdlib.h>

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double quantile(double *values, size_t count, double share) {
    qsort(values, count, sizeof *values, compare_doubles);
    return values[share > 0 ? (size_t)ceil(share * (double)count) - 1 : 0];
}

double best_time(const double *times, size_t frames, size_t repeats) {
    double total = 0;
    for (size_t frame = 0; frame < frames; frame++) {
        double fastest = INFINITY;
        for (size_t repeat = 0; repeat < repeats; repeat++)
            fastest = fmin(fastest, times[repeat * frames + frame]);
        total += fastest;
    }
    return total / (double)frames;
}

double log_deviation(const double *values, size_t count) {
    double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        mean += log(values[i]) / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += pow(log(values[i]) - mean, 2);
    return count > 1 ? sqrt(squares / (double)(count - 1)) : -1;
}

// The chance that the magnitude is below sqrt(degrees) tan(angle): Abramowitz and Stegun, 26.7.3 and 26.7.4.
static double chance_within(double angle, size_t degrees) {
    double sum = 0, term = degrees % 2 ? cos(angle) : 1;
    for (size_t power = degrees % 2; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cos(angle) * cos(angle) * (double)(power + 1) / (double)(power + 2);
    }
    return degrees % 2 ? (angle + sin(angle) * sum) * 2 / M_PI : sin(angle) * sum;
}

double student_t(double chance, size_t degrees) {
    double low = 0, high = M_PI / 2;
    degrees = degrees < 200 ? degrees : 200;
    for (int step = 0; step < 50; step++)
        *(1 - chance_within((low + high) / 2, degrees) > chance ? &low : &high) = (low + high) / 2;
    return sqrt((double)degrees) * tan(low);
}
