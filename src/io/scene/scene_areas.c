// The areas and links of a scene file.
#include "io/scene/scene_file.h"

static bool read_corner(scene_file *file, const json_t *object, const char *key, volley_vec3 *corner) {
    float p[3] = {0, 0, 0};
    bool done = vl_json_numbers(file, key, json_object_get(object, key), 3, p);
    *corner = vl_io_upright(file->loader, (volley_vec3){p[0], p[1], p[2]});
    return done;
}

// A cell is a list of planes [nx, ny, nz, d].
static bool read_cells(scene_file *file, const json_t *cells, list *planes, list *made) {
    for (size_t i = 0; i < json_array_size(cells); i++)
        for (size_t j = 0; j < json_array_size(json_array_get(cells, i)); j++) {
            float *plane = vl_io_append(file->loader, planes, 1, sizeof(volley_plane));
            if (!plane || !vl_json_numbers(file, "cells", json_array_get(json_array_get(cells, i), j), 4, plane))
                return false;
            ((volley_plane *)plane)->normal = vl_io_upright(file->loader, ((volley_plane *)plane)->normal);
        }
    volley_cell *cell = vl_io_append(file->loader, made, json_array_size(cells), sizeof *cell);
    for (size_t i = 0, first = 0; cell && i < made->count; first += cell[i++].plane_count) {
        if (!json_array_size(json_array_get(cells, i)))
            break;
        cell[i] = (volley_cell){(const volley_plane *)planes->data + first, json_array_size(json_array_get(cells, i))};
    }
    return cell && ((made->count && cell[made->count - 1].plane_count) ||
                    vl_io_fail(file->loader, file->name, "%s: \"cells\" needs lists of planes", file->where));
}

// `names` leads from each name to its area's index.
static bool read_area(scene_file *file, json_t *area, json_t *names) {
    const json_t *name = json_object_get(area, "name"), *cells = json_object_get(area, "cells");
    const char *text = json_string_value(name);
    if (!vl_json_check_keys(file, area,
                            cells ? (const char *const[]){"name", "cells", NULL}
                                  : (const char *const[]){"name", "min", "max", NULL}))
        return false;
    if (name && (!text || !*text))
        return vl_io_fail(file->loader, file->name, "%s: \"name\" needs text", file->where);
    if (text && json_object_get(names, text))
        return vl_io_fail(file->loader, file->name, "two areas are called \"%s\"", text);
    if (text && json_object_set_new(names, text, json_real((double)file->loader->scene->areas.count)) != 0)
        return vl_io_check(file->loader, file->name, file->where, VOLLEY_ERROR_OUT_OF_MEMORY);
    volley_area_desc desc = {.size = sizeof desc};
    list planes = {0}, made = {0};
    bool done = cells ? read_cells(file, cells, &planes, &made)
                      : read_corner(file, area, "min", &desc.box.min) && read_corner(file, area, "max", &desc.box.max);
    // Standing a box upright reverses what was its z.
    if (file->y_up) {
        float low = desc.box.max.y;
        desc.box.max.y = desc.box.min.y;
        desc.box.min.y = low;
    }
    desc.cells = made.data;
    desc.cell_count = made.count;
    done = done && vl_io_add_area(file->loader, file->name, &desc, text);
    free(planes.data);
    free(made.data);
    return done;
}

// By name, or by index.
static bool find_area(scene_file *file, const json_t *value, const json_t *names, volley_area *found) {
    const list *areas = &file->loader->scene->areas;
    const json_t *index = json_is_string(value) ? json_object_get(names, json_string_value(value)) : value;
    uint32_t number = 0;
    if (json_is_string(value) && !index)
        return vl_io_fail(file->loader, file->name, "%s: unknown area \"%s\"", file->where, json_string_value(value));
    if (!json_is_number(index))
        return vl_io_fail(file->loader, file->name, "%s needs two areas, by name or index", file->where);
    if (!vl_json_whole_number(file, "areas", index, &number) || number >= areas->count)
        return vl_io_fail(file->loader, file->name, "%s: unknown area %u", file->where, number);
    *found = ((const scene_area *)areas->data)[number].handle;
    return true;
}

static bool read_link_options(scene_file *file, json_t *link, volley_link_desc *desc, list *portal) {
    static const struct {
        const char *key;
        uint32_t flag;
        bool when;
    } switches[] = {{"sees", VOLLEY_LINK_SEES, false},
                    {"leads", VOLLEY_LINK_LEADS, false},
                    {"one_way", VOLLEY_LINK_ONE_WAY, true},
                    {"open", VOLLEY_LINK_CLOSED, false}};
    const json_t *mask = json_object_get(link, "mask"), *cost = json_object_get(link, "cost"),
                 *corners = json_object_get(link, "portal");
    if (!vl_json_check_keys(
            file, link,
            (const char *const[]){"from", "to", "portal", "sees", "leads", "one_way", "open", "mask", "cost", NULL}) ||
        (mask && !vl_json_whole_number(file, "mask", mask, &desc->mask)) ||
        (cost && !vl_json_numbers(file, "cost", cost, 0, &desc->cost)) ||
        (corners && !vl_json_points(file, "portal", corners, portal)))
        return false;
    for (size_t i = 0; i < sizeof switches / sizeof *switches; i++) {
        const json_t *value = json_object_get(link, switches[i].key);
        if (value && !json_is_boolean(value))
            return vl_io_fail(file->loader, file->name, "%s: \"%s\" needs true or false", file->where, switches[i].key);
        desc->flags ^= value && json_is_true(value) == switches[i].when ? switches[i].flag : 0;
    }
    if (mask && !desc->mask)
        desc->flags &= ~VOLLEY_LINK_LEADS;
    if (!(desc->flags & (VOLLEY_LINK_SEES | VOLLEY_LINK_LEADS)))
        return vl_io_fail(file->loader, file->name, "%s neither sees nor leads", file->where);
    desc->portal = portal->data;
    desc->portal_count = (uint32_t)portal->count;
    return !corners || portal->count || vl_io_check(file->loader, file->name, file->where, VOLLEY_ERROR_BAD_PORTAL);
}

static bool read_link(scene_file *file, json_t *link, size_t index, const json_t *names) {
    volley_link_desc desc = {.size = sizeof desc, .flags = VOLLEY_LINK_SEES | VOLLEY_LINK_LEADS};
    bool is_pair = json_array_size(link) == 2;
    list portal = {0};
    if (json_is_array(link) && !is_pair)
        return vl_io_fail(file->loader, file->name, "%s needs two areas", file->where);
    bool done = (is_pair || read_link_options(file, link, &desc, &portal)) &&
                find_area(file, is_pair ? json_array_get(link, 0) : json_object_get(link, "from"), names, &desc.from) &&
                find_area(file, is_pair ? json_array_get(link, 1) : json_object_get(link, "to"), names, &desc.to) &&
                (desc.from.index != desc.to.index ||
                 vl_io_fail(file->loader, file->name, "%s joins an area to itself", file->where)) &&
                vl_io_add_link(file->loader, file->name, "link", index, &desc);
    free(portal.data);
    return done;
}

bool vl_json_load_areas(scene_file *file, const json_t *areas, const json_t *links) {
    if ((areas && !json_is_array(areas)) || (links && !json_is_array(links)))
        return vl_io_fail(file->loader, file->name, "\"areas\" and \"links\" must be lists");
    json_t *names = json_object();
    bool done = true;
    for (size_t i = 0; done && i < json_array_size(areas); i++) {
        (void)snprintf(file->where, sizeof file->where, "area %zu", i);
        done = read_area(file, json_array_get(areas, i), names);
    }
    for (size_t i = 0; done && i < json_array_size(links); i++) {
        (void)snprintf(file->where, sizeof file->where, "link %zu", i);
        done = read_link(file, json_array_get(links, i), i, names);
    }
    json_decref(names);
    return done;
}
