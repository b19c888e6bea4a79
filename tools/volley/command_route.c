// volley route
#include "support/output.h"
#include "support/session.h"
#include <stdlib.h>

static void write_route(const session *self, size_t rank, const volley_route *route, text *to) {
    text areas = {0};
    for (uint32_t i = 0; i <= route->link_count; i++) {
        const char *name = volley_scene_area_name(self->scene, route->areas[i].index);
        text_word(&areas, i ? " " : "");
        if (name)
            text_word(&areas, name);
        else
            text_integer(&areas, route->areas[i].index);
    }
    text_integer(to, (int64_t)rank + 1);
    text_char(to, ',');
    text_float(to, route->length);
    text_char(to, ',');
    text_cell(to, areas.data, areas.length);
    text_char(to, '\n');
    free(areas.data);
}

static int run(const command *command, int argc, char **argv) {
    session self = {.wants_areas = true};
    const char *from = NULL, *to = NULL, *k = NULL, *keys = NULL;
    const option options[] = {
        {"--from", .value = &from}, {"--to", .value = &to}, {"-k", .value = &k}, {"--link-mask", .value = &keys}, {0}};
    (void)session_parse(&self, command, argc, argv, options, 1, 1);
    if (!from || !to)
        fail_usage("route needs --from and --to");
    volley_vec3 start = point_option("--from", from), end = point_option("--to", to);
    size_t wanted = whole_option("-k", k, 1, 1, VOLLEY_MAX_ROUTES), count;
    uint32_t mask = (uint32_t)whole_option("--link-mask", keys, UINT32_MAX, 1, UINT32_MAX);
    session_load(&self, argv[0]);
    volley_router *router;
    require(volley_router_create(NULL, &router), "routing");
    require(volley_router_find(router, volley_scene_areas(self.scene), start, end, mask, wanted, &count), "routing");
    text rows = {0};
    text_word(&rows, "rank,length,areas\n");
    for (size_t rank = 0; rank < count; rank++) {
        volley_route route = {.size = sizeof route};
        require(volley_router_get_route(router, rank, &route), "routing");
        write_route(&self, rank, &route, &rows);
    }
    (void)output_open(self.output);
    output_write(rows.data, rows.length);
    output_close();
    free(rows.data);
    volley_router_destroy(router);
    session_close(&self);
    return 0;
}

const command route_command = {
    "route", "Find the shortest ways through the areas between two points",
    "Usage: volley route SCENE --from X,Y,Z --to X,Y,Z [OPTIONS]\n\n"
    "Output: rank,length,areas, shortest first from rank 1. No rows if there is no way.\n\n"
    "  -k N           How many routes. Default: 1\n"
    "  --link-mask N  Take only links whose mask shares a bit with this. Default: all\n" SESSION_HELP
    "\nExample:\n  volley route level.cm --from 0,0,64 --to 900,-200,64 -k 3\n",
    run};
