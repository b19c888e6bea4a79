// id Tech 4 .proc files: areas and the portals between them. The drawn surfaces are skipped.
#include "io/id_tech/partition.h"
#include "io/support/tokens.h"

typedef struct portal {
    size_t areas[2];
    uint32_t corner_count;
    volley_vec3 corners[VOLLEY_MAX_PORTAL_CORNERS];
} portal;

typedef struct proc {
    list portals, nodes;
    size_t area_count;
} proc;

static bool read_portals(tokens *text, proc *self) {
    affine place = vl_io_affine_of(&text->loader->entry);
    self->area_count = vl_tokens_count(text);
    for (size_t left = vl_tokens_count(text); left && !text->failed; left--) {
        portal *next = vl_io_append(text->loader, &self->portals, 1, sizeof *next);
        if (!next)
            return false;
        next->corner_count = (uint32_t)vl_tokens_integer(text, 3, VOLLEY_MAX_PORTAL_CORNERS);
        for (int end = 0; end < 2; end++)
            next->areas[end] = (size_t)vl_tokens_integer(text, 0, (int64_t)self->area_count - 1);
        for (uint32_t i = 0; i < next->corner_count; i++)
            next->corners[i] = vl_io_transform(&place, vl_tokens_point(text));
    }
    return vl_tokens_expect(text, "}");
}

// In the file a child of 0 is solid, and a negative one c is area -1 - c.
static bool read_nodes(tokens *text, proc *self) {
    for (size_t left = vl_tokens_count(text); left && !text->failed; left--) {
        partition_node *next = vl_io_append(text->loader, &self->nodes, 1, sizeof *next);
        float plane[4];
        if (!next || !vl_tokens_vector(text, 4, plane))
            return false;
        int32_t front = (int32_t)vl_tokens_integer(text, -INT32_MAX, INT32_MAX),
                back = (int32_t)vl_tokens_integer(text, -INT32_MAX, INT32_MAX);
        *next = (partition_node){
            {{plane[0], plane[1], plane[2]}, -plane[3]}, front > 0 ? front : front - 1, back > 0 ? back : back - 1};
    }
    return vl_tokens_expect(text, "}");
}

static bool read_blocks(tokens *text, proc *self) {
    bool done = vl_tokens_expect(text, "mapProcFile003");
    while (done && text->next.text) {
        token name = vl_tokens_take(text);
        done = vl_tokens_expect(text, "{") && (vl_token_is(name, "interAreaPortals") ? read_portals(text, self)
                                               : vl_token_is(name, "nodes")          ? read_nodes(text, self)
                                                                                     : vl_tokens_skip_block(text));
    }
    return done && (self->area_count <= 1 || self->nodes.count || vl_tokens_fail(text, "nodes"));
}

bool vl_io_read_proc(loader *self, const source *file, volley_bounds bounds) {
    tokens text = vl_tokens_open(self, file->name, file->data, file->size);
    proc read = {{0}, {0}, 0};
    size_t first_area = self->scene->areas.count;
    bool done = read_blocks(&text, &read);
    if (done && read.nodes.count)
        done = vl_io_add_partition(self, file->name,
                                   &(partition){read.nodes.data, read.nodes.count,
                                                read.area_count ? read.area_count : 1, false, vl_io_grown(bounds)});
    for (size_t i = 0; done && read.nodes.count && i < read.portals.count; i++) {
        const portal *each = (const portal *)read.portals.data + i;
        const scene_area *areas = (const scene_area *)self->scene->areas.data + first_area;
        volley_link_desc link = {.size = sizeof link,
                                 .from = areas[each->areas[0]].handle,
                                 .to = areas[each->areas[1]].handle,
                                 .portal = each->corners,
                                 .portal_count = each->corner_count};
        done = each->areas[0] == each->areas[1] || vl_io_add_link(self, file->name, "portal", i, &link);
    }
    free(read.portals.data);
    free(read.nodes.data);
    return done;
}
