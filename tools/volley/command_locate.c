// volley locate
#include "support/session.h"
#include "support/table.h"

enum { ID, X, Y, Z, COLUMN_COUNT };
static const char *const columns[COLUMN_COUNT] = {"id", "x", "y", "z"};

static size_t answer(const void *context, row first, size_t count, text *to) {
    const session *self = context;
    volley_position positions[CHUNK_ROWS];
    volley_contents_result contents[CHUNK_ROWS];
    volley_area areas[CHUNK_ROWS];
    row at = first;
    for (size_t i = 0; i < count; i++, at.index++)
        positions[i] = (volley_position){.position = row_point(&at, X)};
    volley_query query = volley_contents(positions, count, contents);
    require(volley_run(self->view, &query), "contents");
    require(volley_areas_locate(volley_scene_areas(self->scene), count, VOLLEY_MEMBER(positions, position), areas),
            "locating");
    size_t invalid = 0;
    at = first;
    for (size_t i = 0; i < count; i++, at.index++) {
        invalid += contents[i].outcome == VOLLEY_INVALID;
        row_write_id(&at, to);
        text_char(to, ',');
        session_write_area(self, areas[i], to);
        text_char(to, ',');
        if (contents[i].outcome != VOLLEY_INVALID)
            text_integer(to, contents[i].contents);
        text_char(to, '\n');
    }
    return invalid;
}

static int run(const command *command, int argc, char **argv) {
    session self = {.wants_areas = true};
    (void)session_parse(&self, command, argc, argv, NULL, 2, 2);
    session_load(&self, argv[0]);
    table_stream(&(table_job){
        argv[1], self.output, "id,area,contents\n", {columns, COLUMN_COUNT, Z}, self.threads, answer, &self});
    session_close(&self);
    return 0;
}

const command locate_command = {
    "locate", "Give the area and the contents at each point of a CSV file",
    "Usage: volley locate SCENE POINTS [OPTIONS]\n\n"
    "POINTS is CSV with the columns id,x,y,z, or - for standard input.\n"
    "Output: id,area,contents. The area is its name or index, or -1 for none.\n\n" SESSION_HELP
    "\nExample:\n  printf 'x,y,z\\n0,0,64\\n' | volley locate level.bsp -\n",
    run};
