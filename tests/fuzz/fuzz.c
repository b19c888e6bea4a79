#include "fuzz.h"
#include <string.h>

#include <stdio.h>
#include <volley/io.h>

void put_file(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wb");
    EXPECT(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

void try_scene(const char *path) {
    volley_workers_desc one = {.size = sizeof one, .thread_count = 1};
    volley_scene_desc desc = {sizeof desc, &(volley_world_desc){.size = sizeof(volley_world_desc), .workers = &one},
                              VOLLEY_SCENE_AREAS, 0};
    volley_scene *scene;
    const volley_view *view;
    char message[256];
    if (volley_scene_load(path, &desc, &scene, message, sizeof message) != VOLLEY_OK) {
        EXPECT(!scene && *message);
        return;
    }
    EXPECT(volley_world_acquire_view(volley_scene_world(scene), &view) == VOLLEY_OK);
    for (int i = 0; i < 4; i++) {
        volley_sweep sweep = {
            {-9, 1, 9}, {(float)(i * i * 12), 1, -1}, .volume = {{(float)(i % 2), 0, 0}, (float)(i > 1)}};
        EXPECT(volley_trace_sweep(view, &sweep).outcome != VOLLEY_INVALID);
    }
    volley_router *router;
    EXPECT(volley_router_create(NULL, &router) == VOLLEY_OK);
    EXPECT(volley_router_find(router, volley_scene_areas(scene), (volley_vec3){1, 1, 1}, (volley_vec3){25, 1, 1}, 0, 3,
                              &(size_t){0}) == VOLLEY_OK);
    volley_router_destroy(router);
    volley_view_release(view);
    volley_scene_destroy(scene);
}

// As docs/cooked.md describes it.
static uint64_t mix(uint64_t sum, uint64_t word) {
    uint64_t product = (sum ^ word) * 0x9e3779b97f4a7c15u;
    return product << 31 | product >> 33;
}

size_t seal(char *bytes, size_t room) {
    uint64_t head[4], sums[4] = {1, 2, 3, 4};
    if (room < sizeof head)
        return 0;
    memcpy(head, bytes, sizeof head);
    if (head[2] > room || head[2] < sizeof head || head[2] % sizeof head)
        return 0;
    for (size_t at = sizeof head; at < head[2]; at += 8) {
        uint64_t word;
        memcpy(&word, bytes + at, sizeof word);
        sums[at / 8 % 4] = mix(sums[at / 8 % 4], word);
    }
    head[3] = mix(mix(mix(mix(head[2] - sizeof head, sums[0]), sums[1]), sums[2]), sums[3]);
    memcpy(bytes, head, sizeof head);
    return head[2];
}
