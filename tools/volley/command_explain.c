// volley explain: the account of one trace, in words and from above.
#include "support/output.h"
#include "support/session.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CANDIDATES = 4096, PICTURE_WIDTH = 900, MAX_LINES = 200000 };

typedef struct explanation {
    session session;
    volley_sweep sweep;
    volley_account account;
    volley_candidate *candidates;
    size_t count;
    // Of the picture
    FILE *to;
    volley_bounds window;
    float zoom;
    size_t lines;
} explanation;

static const struct {
    const char *words, *colour;
} verdicts[] = {[VOLLEY_TESTED_MISSED] = {"tested: no earlier hit", "#1f77b4"},
                [VOLLEY_TESTED_BLOCKED] = {"tested: blocks", "#d62728"},
                [VOLLEY_PRUNED_BY_MASK] = {"pruned: not in the mask, or not for traces", "#8c8c8c"},
                [VOLLEY_PRUNED_BY_FILTER] = {"pruned: left out by the filter", "#8c8c8c"},
                [VOLLEY_PRUNED_BY_TIME] = {"pruned: enters after the best hit", "#2ca02c"}};

static void print_account(const explanation *self, FILE *to) {
    const volley_hit *hit = &self->account.hit;
    volley_bounds cell = self->account.sector_bounds;
    char name[LABEL_BYTES];
    (void)fprintf(to, "sector: %u, from %.5g,%.5g,%.5g to %.5g,%.5g,%.5g\n", self->account.sector, cell.min.x,
                  cell.min.y, cell.min.z, cell.max.x, cell.max.y, cell.max.z);
    (void)fprintf(to, "candidates: %zu, the level first and then by entry time\n", self->account.candidate_count);
    for (size_t i = 0; i < self->count; i++) {
        const volley_candidate *each = &self->candidates[i];
        (void)fprintf(to, "%4zu  %-24s enters %.4f  exits %.4f  %s", i + 1,
                      session_label(&self->session, each->object, name), each->entry_time, each->exit_time,
                      verdicts[each->verdict].words);
        if (each->verdict == VOLLEY_TESTED_BLOCKED)
            (void)fprintf(to, " at %.4f", each->fraction);
        (void)fputc('\n', to);
    }
    (void)fprintf(to, "cost: %llu nodes, %llu exact tests\nresult: %s", (unsigned long long)self->account.nodes,
                  (unsigned long long)self->account.narrow_tests, volley_outcome_name(hit->outcome));
    if (hit->outcome != VOLLEY_CLEAR)
        (void)fprintf(to, ", %s, primitive %u, contents %u", session_label(&self->session, hit->object, name),
                      hit->primitive, hit->contents);
    if (hit->outcome == VOLLEY_HIT)
        (void)fprintf(to, ", fraction %.9g, point %g,%g,%g, normal %.4g,%.4g,%.4g", hit->fraction, hit->point.x,
                      hit->point.y, hit->point.z, hit->normal.x, hit->normal.y, hit->normal.z);
    (void)fputc('\n', to);
}

static float picture_x(const explanation *self, float x) {
    return (x - self->window.min.x) * self->zoom;
}
static float picture_y(const explanation *self, float y) {
    return (self->window.max.y - y) * self->zoom;
}

static void draw_line(const volley_line *line, void *user) {
    explanation *self = user;
    if ((line->from.x != line->to.x || line->from.y != line->to.y) && self->lines++ < MAX_LINES)
        (void)fprintf(self->to, "M%.1f %.1fL%.1f %.1f", picture_x(self, line->from.x), picture_y(self, line->from.y),
                      picture_x(self, line->to.x), picture_y(self, line->to.y));
}

// The box at the start, the box at the end, and the band between their outer corners.
static void draw_moving_bounds(const explanation *self, volley_vec3 extent) {
    volley_vec3 a = self->sweep.start, b = self->sweep.end;
    float x = copysignf(extent.x, b.x - a.x), y = copysignf(extent.y, b.y - a.y);
    const float corners[6][2] = {{a.x - x, a.y + y}, {a.x - x, a.y - y}, {a.x + x, a.y - y},
                                 {b.x + x, b.y - y}, {b.x + x, b.y + y}, {b.x - x, b.y + y}};
    (void)fputs("<polygon fill='#ffd54d' fill-opacity='0.35' stroke='#b38600' points='", self->to);
    for (int i = 0; i < 6; i++)
        (void)fprintf(self->to, "%.1f,%.1f ", picture_x(self, corners[i][0]), picture_y(self, corners[i][1]));
    volley_vec3 stop = self->account.hit.end;
    (void)fprintf(
        self->to,
        "'/>\n<path d='M%.1f %.1fL%.1f %.1f' stroke='black' stroke-width='2'/><circle cx='%.1f' cy='%.1f' r='4'/>\n",
        picture_x(self, a.x), picture_y(self, a.y), picture_x(self, stop.x), picture_y(self, stop.y),
        picture_x(self, a.x), picture_y(self, a.y));
    if (self->account.hit.outcome == VOLLEY_HIT)
        (void)fprintf(self->to, "<circle cx='%.1f' cy='%.1f' r='5' fill='#d62728'/>\n",
                      picture_x(self, self->account.hit.point.x), picture_y(self, self->account.hit.point.y));
}

static void draw_candidate(const explanation *self, size_t i, float legend_top) {
    const volley_candidate *each = &self->candidates[i];
    const char *colour = verdicts[each->verdict].colour;
    float left = fmaxf(picture_x(self, each->bounds.min.x), 1), top = fmaxf(picture_y(self, each->bounds.max.y), 1);
    float right = fminf(picture_x(self, each->bounds.max.x), PICTURE_WIDTH - 1),
          bottom = fminf(picture_y(self, each->bounds.min.y), legend_top - 1);
    char name[LABEL_BYTES];
    text label = {0};
    text_markup(&label, session_label(&self->session, each->object, name));
    (void)fprintf(self->to,
                  "<g fill='%s'><rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='none' stroke='%s' "
                  "stroke-width='2'/><text x='%.1f' y='%.1f' font-weight='bold'>%zu</text>",
                  colour, left, top, right - left, bottom - top, colour, left + 3, top < 20 ? top + 15 : top - 4,
                  i + 1);
    (void)fprintf(self->to, "<text x='10' y='%.0f'>%zu. %.*s (%.3f to %.3f), %s</text></g>\n",
                  legend_top + 22 + 18 * (float)i, i + 1, (int)label.length, label.data, each->entry_time,
                  each->exit_time, verdicts[each->verdict].words);
    free(label.data);
}

static void draw_account(explanation *self) {
    volley_vec3 a = self->sweep.start, b = self->sweep.end, half = self->sweep.volume.half_extents;
    float grown = self->sweep.volume.radius + self->sweep.skin,
          turned = self->sweep.volume.rotation.w != 1 ? hypotf(hypotf(half.x, half.y), half.z) : 0;
    volley_vec3 extent = {fmaxf(half.x, turned) + grown, fmaxf(half.y, turned) + grown, fmaxf(half.z, turned) + grown};
    float margin = 0.15f * hypotf(hypotf(b.x - a.x, b.y - a.y), b.z - a.z) + 2 * fmaxf(extent.x, extent.y) + 1e-3f;
    float depth = fabsf(b.y - a.y) / 2 + margin, width = fmaxf(fabsf(b.x - a.x) / 2 + margin, 1.2f * depth),
          x = (a.x + b.x) / 2, y = (a.y + b.y) / 2;
    self->window = (volley_bounds){{x - width, y - depth, fminf(a.z, b.z) - extent.z},
                                   {x + width, y + depth, fmaxf(a.z, b.z) + extent.z}};
    self->zoom = PICTURE_WIDTH / (2 * width);
    float height = 2 * depth * self->zoom;
    self->to = output_open(self->session.output);
    (void)fprintf(self->to,
                  "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%.0f' font-family='sans-serif' "
                  "font-size='14'>\n<rect width='100%%' height='100%%' fill='white'/>\n"
                  "<svg width='%d' height='%.0f'><path fill='none' stroke='#b0b0b0' d='",
                  PICTURE_WIDTH, height + 14 + 18 * (float)self->count, PICTURE_WIDTH, height);
    require(volley_draw(self->session.view, &(volley_draw_desc){.size = sizeof(volley_draw_desc),
                                                                .line = draw_line,
                                                                .user = self,
                                                                .within = &self->window}),
            "drawing");
    (void)fputs("'/></svg>\n", self->to);
    draw_moving_bounds(self, extent);
    for (size_t i = 0; i < self->count; i++)
        draw_candidate(self, i, height);
    (void)fputs("</svg>\n", self->to);
    output_close();
}

static void take_captured(explanation *self, FILE *to) {
    const captured_trace *trace = self->session.traces;
    const volley_filter *filter = &trace->sweep.filter;
    char label[TRACE_LABEL_BYTES];
    self->sweep = trace->sweep;
    volley_vec3 a = self->sweep.start, b = self->sweep.end;
    (void)fprintf(to,
                  "%s%s\nfrom %g,%g,%g to %g,%g,%g, with mask %u, flags %u, pass entity %u and target entity %u\nas "
                  "captured: %s\n",
                  trace_label(trace, label), trace->is_exact ? "" : ", shown as a plain trace", a.x, a.y, a.z, b.x, b.y,
                  b.z, filter->mask, filter->flags, filter->pass_entity, filter->target_entity,
                  trace->kind                      ? volley_outcome_name(trace->outcome)
                  : trace->outcome == VOLLEY_CLEAR ? "seen"
                                                   : "not seen");
}

static int run(const command *command, int argc, char **argv) {
    explanation self = {.session.takes_captures = true};
    const char *from = NULL, *to = NULL, *box = NULL, *radius = NULL, *half_length = NULL, *rotation = NULL,
               *skin = NULL;
    const option options[] = {{"--from", .value = &from},
                              {"--to", .value = &to},
                              {"--box", .value = &box},
                              {"--radius", .value = &radius},
                              {"--half-length", .value = &half_length},
                              {"--rotation", .value = &rotation},
                              {"--skin", .value = &skin},
                              {"--mask", .value = &self.session.mask_text},
                              {0}};
    (void)session_parse(&self.session, command, argc, argv, options, 1, 1);
    if (session_names_trace(&self.session) ? from || to : !from || !to || (box && (radius || half_length)))
        fail_usage("explain needs --from and --to, and at most one shape; or else one trace of a capture");
    float q[4] = {0, 0, 0, 1};
    self.sweep = (volley_sweep){point_option("--from", from), point_option("--to", to),
                                .volume = {.half_extents = point_option("--box", box)}};
    numbers_option("--radius", radius, 1, &self.sweep.volume.radius);
    numbers_option("--half-length", half_length, 1, &self.sweep.volume.half_extents.z);
    numbers_option("--rotation", rotation, 4, q);
    numbers_option("--skin", skin, 1, &self.sweep.skin);
    self.sweep.volume.rotation = (volley_quat){q[0], q[1], q[2], q[3]};
    session_load(&self.session, argv[0]);
    self.sweep.filter = filter_for_mask(self.session.mask);
    FILE *report = self.session.output && strcmp(self.session.output, "-") == 0 ? stderr : stdout;
    if (session_names_trace(&self.session))
        take_captured(&self, report);
    self.account.size = sizeof self.account;
    self.candidates = allocate(MAX_CANDIDATES, sizeof *self.candidates);
    require(volley_explain(self.session.view, &self.sweep, sizeof self.sweep, &self.account, self.candidates,
                           sizeof *self.candidates, MAX_CANDIDATES),
            "explaining");
    if (self.account.hit.outcome == VOLLEY_INVALID)
        fail_usage("the trace is invalid: a size is negative, or the rotation has no length");
    self.count = self.account.candidate_count < MAX_CANDIDATES ? self.account.candidate_count : MAX_CANDIDATES;
    print_account(&self, report);
    if (self.session.output)
        draw_account(&self);
    free(self.candidates);
    session_close(&self.session);
    return 0;
}

const command explain_command = {
    "explain", "Give the account of one trace, and draw it from above",
    "Usage: volley explain SCENE --from X,Y,Z --to X,Y,Z [OPTIONS]\n\n"
    "It prints the sector, the candidates in order and what became of each, and the hit.\n"
    "-o FILE.svg also draws them. With no shape it traces a ray.\n\n" CAPTURE_HELP
    "  --box HX,HY,HZ, or --radius R and --half-length L\n"
    "  --rotation X,Y,Z,W, --skin S\n" MASK_HELP SESSION_HELP
    "\nExample:\n  volley explain level.bsp --from 0,0,64 --to 500,0,64 --box 15,15,28 -o trace.svg\n",
    run};
