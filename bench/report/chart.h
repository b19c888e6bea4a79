// Charts with error bars, drawn as SVG by gnuplot.
#ifndef VOLLEY_BENCH_REPORT_CHART_H
#define VOLLEY_BENCH_REPORT_CHART_H

#include "support/text.h"

typedef struct mark {
    size_t series;
    const char *x; // A number, or the name of a category
    double y, low, high;
} mark;

enum { MAX_SERIES = 12, MAX_MARKS = 1024 };

typedef struct chart {
    const char *x_label, *y_label;
    bool has_categories, logarithmic;
    const char *guide; // Optional: a gnuplot expression, drawn as a dashed line
    char series[MAX_SERIES][96];
    size_t series_count, mark_count;
    mark marks[MAX_MARKS];
} chart;

// Marks past the limits are left out.
void chart_add(chart *self, const char *series, mark added);
void chart_draw(const chart *self, text *page);

#endif
