// The records of a cooked scene. docs/cooked.md has the format.
#ifndef VOLLEY_IO_COOKED_FORMAT_H
#define VOLLEY_IO_COOKED_FORMAT_H

#include "io/support/loader.h"
#include <assert.h>
#include <zlib.h>

#define SCENE_MAGIC "VOLLEYSC"
#define NO_TEXT UINT32_MAX
enum { SCENE_VERSION = 2 };

// It is followed by the tables, the areas, the shapes and, from version 2 on, the world's BVH. The last three have
// checksums of their own.
typedef struct scene_head {
    char magic[8];
    uint64_t version, size;
    uint32_t checksum; // CRC-32 of the rest of the head, and the tables
    uint32_t game;
    uint64_t area_bytes;
    uint32_t shape_count, object_count, material_count, area_count, link_count, note_count, text_bytes, has_spawn;
    volley_vec3 spawn_eye, spawn_facing;
} scene_head;

// A name is a place in the texts, or NO_TEXT.
typedef struct object_record {
    uint64_t user;
    uint32_t shape, name, first_material, material_count;
    volley_vec3 position;
    volley_quat rotation;
    volley_vec3 scale, velocity;
    uint32_t contents, flags, entity, owner, key;
    float density, opacity;
} object_record;

typedef struct material_record {
    uint32_t name, surface_flags, contents;
} material_record;

typedef struct area_record {
    volley_area handle;
    uint32_t name;
} area_record;

static_assert(sizeof(scene_head) == 96 && sizeof(object_record) == 104 && sizeof(material_record) == 12 &&
                  sizeof(area_record) == 12,
              "The format fixes these");

// Where each table starts: the shapes' sizes, objects, materials, areas, notes and texts; and where they end.
typedef struct scene_layout {
    uint64_t sizes, objects, materials, areas, notes, texts, end;
} scene_layout;

static inline scene_layout layout_of(const scene_head *head) {
    scene_layout at = {sizeof *head};
    at.objects = at.sizes + (uint64_t)head->shape_count * sizeof(uint64_t);
    at.materials = at.objects + (uint64_t)head->object_count * sizeof(object_record);
    at.areas = at.materials + (uint64_t)head->material_count * sizeof(material_record);
    at.notes = at.areas + (uint64_t)head->area_count * sizeof(area_record);
    at.texts = at.notes + (uint64_t)head->note_count * sizeof(uint32_t);
    at.end = at.texts + head->text_bytes;
    return at;
}

static inline uint32_t tables_checksum(const char *bytes, uint64_t end) {
    size_t first = offsetof(scene_head, game);
    return (uint32_t)crc32_z(0, (const unsigned char *)bytes + first, (size_t)end - first);
}

#endif
