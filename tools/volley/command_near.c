// volley near
#include "support/session.h"
#include "support/table.h"
#include <stdlib.h>

enum { ID, X, Y, Z, RADIUS, COLUMN_COUNT };
static const char *const columns[COLUMN_COUNT] = {"id", "x", "y", "z", "radius"};

typedef struct searching {
    session session;
    bool by_bounds;
} searching;

// The objects that one entry of a scene file brings have consecutive indices, and count as one.
static void write_objects(const session *session, const volley_object *objects, uint32_t count, text *scratch,
                          text *to) {
    uint32_t distinct = 0, last = 0;
    scratch->length = 0;
    (void)text_room(scratch, 1);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = session_scene_index(session, objects[i]);
        if (distinct && index == last)
            continue;
        text_word(scratch, distinct++ ? " " : "");
        text_integer(scratch, index);
        last = index;
    }
    text_integer(to, distinct);
    text_char(to, ',');
    text_bytes(to, scratch->data, scratch->length);
}

static size_t answer(const void *context, row at, size_t count, text *to) {
    const searching *self = context;
    size_t capacity = 256, invalid = 0;
    volley_object *objects = allocate(capacity, sizeof *objects);
    text scratch = {0};
    for (size_t i = 0; i < count; i++, at.index++) {
        volley_ball ball = {.centre = row_point(&at, X), .filter = filter_for_mask(self->session.mask)};
        volley_list list = {0, 0};
        ball.radius = row_number(&at, RADIUS, 0);
        ball.filter.flags |= self->by_bounds ? VOLLEY_BY_BOUNDS : 0;
        do {
            if (list.count > capacity)
                objects = reallocate(objects, capacity = list.count, sizeof *objects);
            volley_query query = volley_within_radius(&ball, 1, &list, objects, capacity);
            require(volley_run(self->session.view, &query), "searching");
        } while (list.count > capacity);
        row_write_id(&at, to);
        text_char(to, ',');
        invalid += list.outcome == VOLLEY_INVALID;
        if (list.outcome == VOLLEY_INVALID)
            text_char(to, ',');
        else
            write_objects(&self->session, objects, list.count, &scratch, to);
        text_char(to, '\n');
    }
    free(scratch.data);
    free(objects);
    return invalid;
}

static int run(const command *command, int argc, char **argv) {
    searching self = {.by_bounds = false};
    const option options[] = {
        {"--by-bounds", .flag = &self.by_bounds}, {"--mask", .value = &self.session.mask_text}, {0}};
    (void)session_parse(&self.session, command, argc, argv, options, 2, 2);
    session_load(&self.session, argv[0]);
    table_stream(&(table_job){argv[1],
                              self.session.output,
                              "id,count,objects\n",
                              {columns, COLUMN_COUNT, RADIUS},
                              self.session.threads,
                              answer,
                              &self});
    session_close(&self.session);
    return 0;
}

const command near_command = {
    "near", "List the objects within a radius of each point of a CSV file",
    "Usage: volley near SCENE POINTS [OPTIONS]\n\n"
    "POINTS is CSV with the columns id,x,y,z,radius, or - for standard input.\n"
    "Output: id,count,objects, with the objects by index. An invalid row has empty cells.\n\n"
    "  --by-bounds    Go by the objects' bounding boxes, not their shapes\n" MASK_HELP SESSION_HELP
    "\nExample:\n  printf 'x,y,z,radius\\n0,0,0,256\\n' | volley near scene.json -\n",
    run};
