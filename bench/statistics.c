#include "commands.h"
#include <math.h>
#include <stdlib.h>

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double quantile(double *values, size_t count, double share) {
    qsort(values, count, sizeof *values, compare_doubles);
    return values[share > 0 ? (size_t)ceil(share * (double)count) - 1 : 0];
}

int main(int argc, char **argv) {
    static const command *const commands[] = {&compare_command, &scale_command, &ablate_command, &areas_command, NULL};
    return dispatch("volley-bench", "Measures Volley, alone and beside its peers.", commands, argc, argv);
}
