// The report's charts. Each shows one level and workload, and holds the axes that it does not show at their first
// values.
#ifndef VOLLEY_BENCH_REPORT_FIGURES_H
#define VOLLEY_BENCH_REPORT_FIGURES_H

#include "report/results.h"
#include "support/text.h"

void figures_write(const run_results *run, text *page);

#endif
