// The brushes and patches of an id Tech 4 .map file.
#include "io/id_tech/cm.h"

enum { MAX_PATCH_SIDE = 1023 };

// A brush has the contents of all its sides together.
static bool read_brush(tokens *text, cm_model *model) {
    volley_brush made = {(uint32_t)model->planes.count};
    while (!text->failed && !vl_tokens_accept(text, "}")) {
        float numbers[4], texture[3];
        volley_plane *plane = vl_io_append(text->loader, &model->planes, 1, sizeof *plane);
        if (!plane || !vl_tokens_vector(text, 4, numbers) || !vl_tokens_expect(text, "(") ||
            !vl_tokens_vector(text, 3, texture) || !vl_tokens_vector(text, 3, texture) || !vl_tokens_expect(text, ")"))
            return false;
        *plane = (volley_plane){{numbers[0], numbers[1], numbers[2]}, -numbers[3]};
        made.plane_count++;
        made.contents |= vl_guess_contents(vl_tokens_string(text));
        // Quake 2's flags, which some editors leave out.
        while (!text->failed && !vl_token_is(text->next, "(") && !vl_token_is(text->next, "}"))
            (void)vl_tokens_number(text);
    }
    if (!made.contents) {
        model->planes.count = made.first_plane;
        return !text->failed;
    }
    volley_brush *brush = vl_io_append(text->loader, &model->brushes, 1, sizeof *brush);
    if (brush)
        *brush = made;
    return brush && !text->failed;
}

// The file has its points in the world, a column at a time.
static bool read_patch(tokens *text, volley_vec3 origin, cm_model *model) {
    patch found = {.contents = vl_guess_contents(vl_tokens_string(text))};
    (void)vl_tokens_expect(text, "(");
    found.height = (uint32_t)vl_tokens_integer(text, 3, MAX_PATCH_SIDE);
    found.width = (uint32_t)vl_tokens_integer(text, 3, MAX_PATCH_SIDE);
    if (found.width % 2 == 0 || found.height % 2 == 0)
        return vl_tokens_fail(text, "a patch with an odd number of points each way");
    while (!text->failed && !vl_tokens_accept(text, ")"))
        (void)vl_tokens_number(text);
    list controls = {0};
    bool done = vl_tokens_expect(text, "(");
    for (uint32_t row = 0; done && row < found.height; row++) {
        volley_vec3 *next = vl_io_append(text->loader, &controls, found.width, sizeof *next);
        done = next && vl_tokens_expect(text, "(");
        for (uint32_t column = 0; done && column < found.width; column++) {
            float numbers[5];
            done = vl_tokens_vector(text, 5, numbers);
            next[column] = (volley_vec3){numbers[0] - origin.x, numbers[1] - origin.y, numbers[2] - origin.z};
        }
        done = done && vl_tokens_expect(text, ")");
    }
    found.controls = (volley_array){controls.data, sizeof(volley_vec3)};
    done = done && vl_tokens_expect(text, ")") && vl_tokens_skip_block(text) &&
           vl_cut_patch(text->loader, &found, &model->vertices, &model->triangles);
    free(controls.data);
    return done;
}

bool vl_read_primitives(const entity *entity, cm_model *model) {
    tokens text = entity->body;
    model->is_source = true;
    while (!text.failed && !vl_tokens_accept(&text, "}")) {
        if (!vl_tokens_accept(&text, "{")) {
            (void)vl_tokens_take(&text);
            continue;
        }
        bool is_brush = vl_tokens_accept(&text, "brushDef3");
        if (!is_brush && !vl_tokens_accept(&text, "patchDef2") && !vl_tokens_accept(&text, "patchDef3"))
            return vl_tokens_fail(&text, "brushDef3, patchDef2 or patchDef3, as only id Tech 4's maps are read");
        if (!vl_tokens_expect(&text, "{") ||
            !(is_brush ? read_brush(&text, model) : read_patch(&text, entity_vector(entity->origin), model)) ||
            !vl_tokens_expect(&text, "}"))
            return false;
    }
    return !text.failed;
}
