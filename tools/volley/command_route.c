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

static void say_why_none(const session *self, const char *path, const volley_vec3 ends[2], uint32_t mask) {
    volley_area areas[2];
    require(volley_areas_locate(volley_scene_areas(self->scene), 2, VOLLEY_ARRAY(ends), areas), "routing");
    bool lost[2] = {areas[0].index == VOLLEY_NO_AREA, areas[1].index == VOLLEY_NO_AREA};
    if (!volley_scene_area_count(self->scene)) {
        warn("no route: %s has no areas, and so no links", path);
        return;
    }
    if (!volley_scene_link_count(self->scene))
        warn("no route: %s has no links between its areas", path);
    for (int end = 0; end < 2; end++)
        if (lost[end])
            warn("no route: %s %g,%g,%g is in no area", end ? "--to" : "--from", ends[end].x, ends[end].y, ends[end].z);
    if (lost[0] || lost[1] || !volley_scene_link_count(self->scene))
        return;
    text names = {0};
    session_write_area(self, areas[0], &names);
    text_word(&names, " to area ");
    session_write_area(self, areas[1], &names);
    warn("no route: no way is open from area %.*s%s", (int)names.length, names.data,
         mask == UINT32_MAX ? "" : " with this --link-mask");
    free(names.data);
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
    if (!count)
        say_why_none(&self, argv[0], (const volley_vec3[]){start, end}, mask);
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
    "Output: rank,length,areas, shortest first from rank 1. If there is none, a message says why.\n\n"
    "  -k N           How many routes. Default: 1\n"
    "  --link-mask N  Take only links whose mask shares a bit with this. Default: all\n" SESSION_HELP
    "\nExample:\n  volley route level.cm --from 0,0,64 --to 900,-200,64 -k 3\n",
    run};
