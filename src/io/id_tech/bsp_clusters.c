// A Quake 3 level's clusters as areas, with its stored visibility. The file has no portals, so there are no links.
#include "io/id_tech/bsp.h"
#include "io/id_tech/partition.h"

static bool read_nodes(const bsp *level, partition_node *nodes, size_t *cluster_count) {
    for (size_t i = 0; i < level->lumps[LUMP_NODES].count; i++) {
        int32_t plane = bsp_word(level, LUMP_NODES, i, 0), children[2];
        if (!vl_bsp_has(level, LUMP_PLANES, plane, 1, "node", i))
            return false;
        for (size_t side = 0; side < 2; side++) {
            children[side] = bsp_word(level, LUMP_NODES, i, 1 + side);
            if (children[side] >= 0)
                continue;
            if (!vl_bsp_has(level, LUMP_LEAVES, -1 - (int64_t)children[side], 1, "node", i))
                return false;
            int32_t cluster = bsp_word(level, LUMP_LEAVES, (size_t)(-1 - children[side]), 0);
            if (cluster >= 0 && !vl_bsp_has(level, LUMP_LEAVES, 0, (int64_t)cluster + 1, "the cluster under node", i))
                return false;
            children[side] = cluster < 0 ? -1 : -2 - cluster;
            *cluster_count = cluster >= 0 && (size_t)cluster >= *cluster_count ? (size_t)cluster + 1 : *cluster_count;
        }
        nodes[i] = (partition_node){.front = children[0], .back = children[1]};
        bsp_read(level, LUMP_PLANES, (size_t)plane, 0, &nodes[i].plane, sizeof nodes[i].plane);
    }
    return true;
}

// With no stored visibility, everything sees everything.
static bool set_visibility(const bsp *level, size_t first_area, size_t cluster_count) {
    const lump *stored = &level->lumps[LUMP_VISIBILITY];
    const scene_area *areas = (const scene_area *)level->loader->scene->areas.data + first_area;
    uint32_t header[2] = {0, 0};
    if (stored->count >= sizeof header)
        memcpy(header, stored->data, sizeof header);
    if (stored->count && (header[0] < cluster_count || (uint64_t)header[1] * 8 < cluster_count ||
                          (uint64_t)header[0] * header[1] + sizeof header > stored->count))
        return vl_io_fail(level->loader, level->name, "its visibility lump does not cover its %zu clusters",
                          cluster_count);
    if (cluster_count > MAX_CLUSTERS)
        return vl_io_fail(level->loader, level->name, "it has %zu clusters, and the limit is %d", cluster_count,
                          MAX_CLUSTERS);
    list scratch = {0};
    volley_area *seen = vl_io_append(level->loader, &scratch, cluster_count, sizeof *seen);
    bool done = seen != NULL;
    for (size_t i = 0; done && i < cluster_count; i++) {
        size_t count = 0;
        for (size_t j = 0; j < cluster_count; j++)
            if (!stored->count || ((uint8_t)stored->data[sizeof header + i * header[1] + j / 8] >> j % 8 & 1))
                seen[count++] = areas[j].handle;
        done = vl_io_check(level->loader, level->name, "visibility",
                           volley_areas_set_seen(level->loader->scene->graph, areas[i].handle, seen, count));
    }
    free(seen);
    return done;
}

bool vl_bsp_add_clusters(const bsp *level) {
    list nodes = {0};
    partition tree = {.node_count = level->lumps[LUMP_NODES].count, .front_has_border = true};
    size_t first_area = level->loader->scene->areas.count;
    bsp_read(level, LUMP_MODELS, 0, 0, &tree.bounds, sizeof tree.bounds);
    tree.bounds = vl_io_grown(tree.bounds);
    tree.nodes = vl_io_append(level->loader, &nodes, tree.node_count, sizeof *tree.nodes);
    bool done = tree.nodes && read_nodes(level, nodes.data, &tree.area_count) &&
                (!tree.area_count || (vl_io_add_partition(level->loader, level->name, &tree) &&
                                      set_visibility(level, first_area, tree.area_count)));
    free(nodes.data);
    return done;
}
