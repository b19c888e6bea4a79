// volley map: a floor plan.
#include "observers.h"
#include "picture/plan.h"
#include "support/tracing.h"
#include <stdlib.h>
#include <string.h>

// More lines than this would only fill the picture.
enum { MOST_LINES = 100000 };

typedef struct map_options {
    const char *observers, *traces, *values, *from, *to, *height;
    float person, top;
    uint32_t cells;
} map_options;

static void add_line(plan *self, volley_vec3 from, volley_vec3 to, uint32_t shown_in) {
    if (!self->lines)
        self->lines = allocate(MOST_LINES, sizeof *self->lines);
    if (self->line_count + 1 == MOST_LINES)
        warn("warning: only the first %d traces are drawn", MOST_LINES);
    if (self->line_count < MOST_LINES)
        self->lines[self->line_count++] = (plan_line){from, to, shown_in};
}

static void read_observers(plan *self, const char *path) {
    table file;
    rows block = {.count = 0};
    char fault[FAULT_BYTES] = "";
    table_open(&file, path, observer_layout);
    while (!*fault && table_read(&file, &block)) {
        self->observers = reallocate(self->observers, self->observer_count + block.count, sizeof *self->observers);
        for (row at = {&file, &block, 0, fault}; at.index < block.count; at.index++, self->observer_count++) {
            self->observers[self->observer_count] = read_observer(&at, self->session.mask);
            self->observers[self->observer_count].id = (uint32_t)self->observer_count;
        }
    }
    if (*fault)
        fail("%s", fault);
    rows_free(&block);
    table_close(&file);
}

// Each is drawn as far as it gets.
static void read_traces(plan *self, const char *path) {
    table file;
    rows block = {.count = 0};
    char fault[FAULT_BYTES] = "";
    table_open(&file, path, query_layout);
    while (!*fault && self->line_count < MOST_LINES && table_read(&file, &block))
        for (row at = {&file, &block, 0, fault}; at.index < block.count; at.index++) {
            volley_sweep sweep;
            (void)read_sweep(&self->session, &at, &sweep);
            volley_hit hit = volley_trace_sweep(self->session.view, &sweep);
            if (hit.outcome != VOLLEY_INVALID)
                add_line(self, sweep.start, hit.end, hit.outcome == VOLLEY_CLEAR ? CLEAR_TRACE : BLOCKED_TRACE);
        }
    if (*fault)
        fail("%s", fault);
    rows_free(&block);
    table_close(&file);
}

static void add_route(plan *self, volley_vec3 from, volley_vec3 to) {
    volley_router *router;
    volley_route route = {.size = sizeof route};
    size_t count;
    require(volley_router_create(NULL, &router), "routing");
    require(volley_router_find(router, volley_scene_areas(self->session.scene), from, to, 0, 1, &count), "routing");
    if (count)
        require(volley_router_get_route(router, 0, &route), "routing");
    else
        warn("warning: there is no route; 'volley route' says why");
    for (uint32_t i = 0; count && i <= route.link_count; i++)
        add_line(self, i ? route.waypoints[i - 1] : from, i < route.link_count ? route.waypoints[i] : to, ROUTE);
    volley_router_destroy(router);
}

static void choose_storeys(plan *self, const map_options *given) {
    float tops[MAX_STOREYS] = {given->top};
    self->storey_count = given->height ? 1 : floors_split(&self->floors, tops);
    for (uint32_t i = 0; i < self->storey_count; i++)
        self->storeys[i] = (storey){i ? tops[i - 1] : -INFINITY, tops[i]};
    if (given->height && given->top < self->floors.bounds.min.z)
        fail("no floor lies below --height %s; the lowest is at %g", given->height, self->floors.bounds.min.z);
}

static void read_options(plan *self, map_options *given, const command *command, int argc, char **argv) {
    const char *person = NULL, *cells = NULL;
    bool exposure = false, cost = false, areas = false;
    const option options[] = {{"--height", .value = &given->height},
                              {"--person", .value = &person},
                              {"--size", .value = &cells},
                              {"--observers", .value = &given->observers},
                              {"--exposure", .flag = &exposure},
                              {"--cost", .flag = &cost},
                              {"--areas", .flag = &areas},
                              {"--from", .value = &given->from},
                              {"--to", .value = &given->to},
                              {"--traces", .value = &given->traces},
                              {"--values", .value = &given->values},
                              {"--mask", .value = &self->session.mask_text},
                              {0}};
    (void)session_parse(&self->session, command, argc, argv, options, 1, 1);
    self->heat = given->observers ? HEAT_SEEN
                 : exposure       ? HEAT_EXPOSURE
                 : cost           ? HEAT_COST
                 : areas          ? HEAT_AREA
                                  : NO_HEAT;
    if ((given->observers != NULL) + exposure + cost + areas > 1 || (given->values && !self->heat))
        fail_usage("a plan shows one of --observers, --exposure, --cost and --areas, and --values needs one");
    if (!self->session.output)
        fail_usage("map needs -o FILE for the PNG");
    if (!given->from != !given->to)
        fail_usage("a route needs both --from and --to");
    numbers_option("--height", given->height, 1, &given->top);
    numbers_option("--person", person, 1, &given->person);
    if (person && !(given->person > 0))
        fail_usage("--person needs a height above 0");
    given->cells = (uint32_t)whole_option("--size", cells, 640, 16, 4096);
    self->session.wants_areas = areas || given->from;
}

static int run(const command *command, int argc, char **argv) {
    plan self = {.session.takes_captures = true};
    map_options given = {NULL};
    read_options(&self, &given, command, argc, argv);
    session_load(&self.session, argv[0]);
    if (given.observers)
        read_observers(&self, given.observers);
    if (given.from)
        add_route(&self, point_option("--from", given.from), point_option("--to", given.to));
    if (given.traces)
        read_traces(&self, given.traces);
    for (size_t i = 0; i < self.session.trace_count; i++) {
        const captured_trace *each = &self.session.traces[i];
        add_line(&self, each->sweep.start, each->sweep.end,
                 each->outcome == VOLLEY_CLEAR ? CLEAR_TRACE : BLOCKED_TRACE);
    }
    floors_find(&self.floors, &self.session, given.person, given.cells);
    if (!floors_exist(&self.floors))
        fail("%s has no floor with room for a person %g high; see --person, --up and --mask", argv[0],
             self.floors.person);
    choose_storeys(&self, &given);
    if (self.heat)
        plan_measure(&self);
    plan_draw(&self, strrchr(argv[0], '/') ? strrchr(argv[0], '/') + 1 : argv[0]);
    if (given.values)
        plan_write_values(&self, given.values);
    for (uint32_t i = 0; i < self.storey_count; i++)
        free(self.storeys[i].values);
    free(self.floors.columns);
    free(self.observers);
    free(self.lines);
    session_close(&self.session);
    return 0;
}

const command map_command = {
    "map", "Draw a floor plan, with what guards see, exposure, cost, areas or traces",
    "Usage: volley map SCENE -o FILE.png [OPTIONS]\n\n"
    "It draws the floor that one can stand on, shaded by height. Storeys that overlap get a panel "
    "each.\n\n" CAPTURE_HELP "  --height Z         One panel, of the highest floors that are not above Z\n"
    "  --person H         A person's height. Default: 56 in a level, and 1.8 in what seems to be in metres\n"
    "  --size N           Pixels along a panel's longer side. Default: 640\n"
    "  --observers FILE   How many of these see each spot. It has the columns of 'volley sight'\n"
    "  --exposure         How much of the floor sees each spot\n"
    "  --cost             The work of level rays from each spot\n"
    "  --areas            The area of each spot\n"
    "  --values FILE      Write the values of one of those four as CSV\n"
    "  --from X,Y,Z --to X,Y,Z   Draw the shortest route\n"
    "  --traces FILE      Draw these, each as far as it gets. It has the columns of 'volley trace'\n" MASK_HELP
        SESSION_HELP "\nExample:\n  volley map level.bsp -o plan.png --exposure --values exposure.csv\n",
    run};
