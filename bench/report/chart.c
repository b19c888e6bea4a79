#include "report/chart.h"
#include "support/program.h"

#include <ctype.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

extern char **environ;

void chart_add(chart *self, const char *series, mark added) {
    while (added.series < self->series_count &&
           strncmp(self->series[added.series], series, sizeof *self->series - 1) != 0)
        added.series++;
    if (added.series == MAX_SERIES || self->mark_count == MAX_MARKS)
        return;
    if (added.series == self->series_count)
        (void)snprintf(self->series[self->series_count++], sizeof *self->series, "%s", series);
    self->marks[self->mark_count++] = added;
}

// gnuplot can run commands, so of a label only plain characters reach it.
static void put_label(FILE *script, const char *label) {
    (void)fputc('\'', script);
    for (; *label; label++)
        (void)fputc(isalnum((unsigned char)*label) || strchr(" .,-/()", *label) ? *label : '?', script);
    (void)fputc('\'', script);
}

// The place of a mark's x among the different ones.
static size_t rank_of(const chart *self, size_t index, bool *is_first) {
    size_t rank = 0, first = 0;
    while (self->marks[first].x != self->marks[index].x)
        first++;
    for (size_t i = 0; i < first; i++) {
        size_t earlier = 0;
        while (self->marks[earlier].x != self->marks[i].x)
            earlier++;
        rank += earlier == i;
    }
    *is_first = first == index;
    return rank;
}

static double x_of(const chart *self, size_t index, bool *is_first) {
    double rank = (double)rank_of(self, index, is_first);
    return self->has_categories ? rank : strtod(self->marks[index].x, NULL);
}

static void write_axes(const chart *self, FILE *script) {
    double least = 1e300, most = 0;
    bool is_first;
    (void)fputs("set xtics nomirror (", script);
    for (size_t i = 0; i < self->mark_count; i++) {
        double x = x_of(self, i, &is_first);
        least = x < least ? x : least;
        most = x > most ? x : most;
        if (is_first) {
            (void)fputs(i ? ", " : "", script);
            put_label(script, self->marks[i].x);
            (void)fprintf(script, " %.9g", x);
        }
    }
    (void)fprintf(script, ")\nset xlabel '%s'\nset ylabel '%s'\nset yrange [0:*]\n", self->x_label, self->y_label);
    if (self->has_categories)
        (void)fprintf(script, "set xrange [-0.6:%g]\n%s", most + 0.6,
                      most > 4 ? "set xtics rotate by -35\nset rmargin 8\n" : "");
    else if (self->logarithmic && least > 0)
        (void)fprintf(script, "set logscale x 2\nset xrange [%g:%g]\n", least / 1.2, most * 1.2);
    else
        (void)fprintf(script, "set xrange [%g:%g]\n", least - (most - least) / 20, most + (most - least) / 20);
}

// A series keeps its colour from chart to chart.
static size_t colour_of(const char *series) {
    static char seen[MAX_SERIES][sizeof *((chart *)NULL)->series] = {"volley"};
    size_t place = 0;
    while (place + 1 < MAX_SERIES && *seen[place] && strcmp(seen[place], series) != 0)
        place++;
    (void)snprintf(seen[place], sizeof *seen, "%s", series);
    return place + 1;
}

static void write_script(const chart *self, FILE *script) {
    static unsigned drawn; // The ids within each chart must differ on the page
    (void)fprintf(script,
                  "set terminal svg size 560,380 font 'sans-serif,13' noenhanced name 'chart%u'\n"
                  "set key below\nset grid ytics\nset border 3\nset ytics nomirror\nset offsets 0, 0, graph 0.05, "
                  "0\nset style fill solid 0.55\n",
                  drawn++);
    write_axes(self, script);
    double width = 0.8 / (double)self->series_count;
    (void)fprintf(script, "set boxwidth %g\nplot ", width);
    for (size_t series = 0; series < self->series_count; series++) {
        (void)fprintf(script, "%s'-' with %s linecolor %zu linewidth 1.5 title ", series ? ", " : "",
                      self->has_categories ? "boxerrorbars" : "yerrorlines pointtype 7 pointsize 0.5",
                      colour_of(self->series[series]));
        put_label(script, self->series[series]);
    }
    if (self->guide)
        (void)fprintf(script, ", %s dashtype 2 linecolor 'gray40' notitle", self->guide);
    (void)fputc('\n', script);
    for (size_t series = 0; series < self->series_count; series++) {
        double shift = self->has_categories ? width * ((double)series + 0.5) - 0.4 : 0;
        for (size_t i = 0; i < self->mark_count; i++)
            if (self->marks[i].series == series)
                (void)fprintf(script, "%.9g %g %g %g %g\n", x_of(self, i, &(bool){false}) + shift, self->marks[i].y,
                              self->marks[i].low, self->marks[i].high, width);
        (void)fputs("e\n", script);
    }
}

void chart_draw(const chart *self, text *page) {
    FILE *script = tmpfile(), *picture = tmpfile();
    if (!script || !picture)
        fail("cannot make a temporary file for gnuplot");
    write_script(self, script);
    rewind(script);
    posix_spawn_file_actions_t files;
    pid_t child;
    int status;
    if (posix_spawn_file_actions_init(&files) != 0 ||
        posix_spawn_file_actions_adddup2(&files, fileno(script), 0) != 0 ||
        posix_spawn_file_actions_adddup2(&files, fileno(picture), 1) != 0 ||
        posix_spawnp(&child, "gnuplot", &files, NULL, (char *[]){"gnuplot", "--default-settings", NULL}, environ) != 0)
        fail("cannot run gnuplot, which draws the charts; on Debian, install gnuplot-nox");
    if (waitpid(child, &status, 0) != child || status != 0)
        fail("gnuplot could not draw a chart");
    (void)posix_spawn_file_actions_destroy(&files);

    rewind(picture);
    char *line = NULL;
    size_t room = 0;
    for (bool begun = false; getline(&line, &room, picture) > 0;)
        if ((begun = begun || strncmp(line, "<svg", 4) == 0))
            text_word(page, line);
    free(line);
    (void)fclose(script);
    (void)fclose(picture);
}
