// glTF files. Each has a triangle that covers (0.5, 0.5), at a height that only a right reading gives.
#include "files.h"
#include <math.h>
#include <stdio.h>

TestSuite(gltf, .init = enter_scratch_folder, .fini = leave_scratch_folder);

static const struct {
    float corners[4][3], lift[3][3], weights[3][4], shifts[2][3];
    int16_t quantized[3][4];
    uint8_t joints[3][4], sparse_indices[4];
} data = {{{0, 0, 0}, {2, 0, 0}, {0, 2, 0}, {2, 2, 0}},
          {{0, 0, 4}, {0, 0, 4}, {0, 0, 4}},
          {{1}, {1}, {1}},
          {{0, 0, 1}, {10, 0, 2}},
          {{0, 0, 16384}, {32767, 0, 16384}, {0, 32767, 16384}},
          {{0}},
          {0, 1, 2}};

// Single quotes stand for double ones. The buffer's name needs escaping.
static void write_gltf(const char *primitive, const char *nodes, const char *rest) {
    char text[4096];
    write_bytes("my data.bin", &data, sizeof data);
    (void)snprintf(
        text, sizeof text,
        "{'asset': {'version': '2.0'}, 'buffers': [{'uri': 'my%%20data.bin', 'byteLength': 196}], 'bufferViews': ["
        "{'buffer': 0, 'byteLength': 196}, {'buffer': 0, 'byteOffset': 156, 'byteLength': 24, 'byteStride': 8}], "
        "'accessors': ["
        "{'bufferView': 0, 'componentType': 5126, 'count': 3, 'type': 'VEC3'},"
        "{'bufferView': 0, 'componentType': 5126, 'count': 4, 'type': 'VEC3'},"
        "{'bufferView': 0, 'byteOffset': 48, 'componentType': 5126, 'count': 3, 'type': 'VEC3'},"
        "{'bufferView': 0, 'byteOffset': 84, 'componentType': 5126, 'count': 3, 'type': 'VEC4'},"
        "{'bufferView': 0, 'byteOffset': 132, 'componentType': 5126, 'count': 2, 'type': 'VEC3'},"
        "{'bufferView': 1, 'componentType': 5122, 'normalized': true, 'count': 3, 'type': 'VEC3'},"
        "{'bufferView': 0, 'byteOffset': 180, 'componentType': 5121, 'count': 3, 'type': 'VEC4'},"
        "{'componentType': 5126, 'count': 3, 'type': 'VEC3', 'sparse': {'count': 3, 'values': {'bufferView': 0},"
        " 'indices': {'bufferView': 0, 'byteOffset': 192, 'componentType': 5121}}}],"
        "'meshes': [{'primitives': [{%s}]}], 'nodes': [%s], 'scenes': [{'nodes': []}, {'nodes': [0]}], 'scene': 1%s}",
        primitive, nodes, rest);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    write_text("a.gltf", text);
}

static float height_at(float x, float y) {
    volley_hit hit = trace_scene((volley_vec3){x, y, 9}, (volley_vec3){x, y, -9}, 1);
    return hit.outcome == VOLLEY_HIT && !hit.flags ? roundf(100 * hit.point.z) / 100 : -1;
}

#define PLAIN "'attributes': {'POSITION': 0}"

Test(gltf, each_way_of_giving_positions) {
    const struct {
        const char *primitive, *nodes, *rest;
        float height;
    } cases[] = {{PLAIN, "{'mesh': 0}, {'mesh': 0, 'translation': [0, 0, 5]}", "", 0},
                 {"'attributes': {'POSITION': 7}", "{'mesh': 0}", "", 0},
                 {"'attributes': {'POSITION': 5}", "{'mesh': 0, 'scale': [2, 2, 2]}",
                  ", 'extensionsRequired': ['KHR_mesh_quantization']", 1},
                 {PLAIN ", 'targets': [{'POSITION': 2}]", "{'mesh': 0, 'weights': [0.5]}", "", 2},
                 {"'attributes': {'POSITION': 0, 'JOINTS_0': 6, 'WEIGHTS_0': 3}",
                  "{'mesh': 0, 'skin': 0, 'translation': [0, 0, 1], 'children': [1]}, {'translation': [0, 0, 2]}",
                  ", 'skins': [{'joints': [1]}]", 3},
                 {PLAIN ", 'mode': 6", "{'mesh': 0}", ", 'extensionsRequired': ['KHR_materials_unlit']", 0}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_gltf(cases[i].primitive, cases[i].nodes, cases[i].rest);
        assert_loads("a.gltf", 0);
        cr_assert_eq(height_at(0.5f, 0.5f), cases[i].height, "case %zu", i);
    }
}

Test(gltf, a_strip_keeps_its_front) {
    write_gltf("'attributes': {'POSITION': 1}, 'mode': 5", "{'mesh': 0}", "");
    assert_loads("a.gltf", 0);
    cr_assert(height_at(0.5f, 0.5f) == 0 && height_at(1.5f, 1.5f) == 0);
}

Test(gltf, instances_share_a_shape) {
    write_gltf(PLAIN, "{'mesh': 0}", "");
    assert_prints("cp a.gltf one.gltf", "");
    write_gltf(PLAIN, "{'mesh': 0, 'extensions': {'EXT_mesh_gpu_instancing': {'attributes': {'TRANSLATION': 4}}}}", "");
    assert_loads("a.gltf", 0);
    cr_assert(height_at(0.5f, 0.5f) == 1 && height_at(10.5f, 0.5f) == 2);
    assert_prints("for s in one a; do volley info $s.gltf | grep -o '[0-9]* bytes of shapes'; done | uniq | wc -l",
                  "1\n");
}

Test(gltf, an_unknown_extension_that_is_required_is_refused_by_name) {
    write_gltf(PLAIN, "{'mesh': 0}", ", 'extensionsRequired': ['ACME_folded_geometry']");
    assert_refused("a.gltf", "ACME_folded_geometry");
}

// Both are ell.obj, compressed.
Test(gltf, meshopt_and_draco) {
    for (int i = 0; i < 2; i++) {
        assert_loads(i ? SAMPLES "/ell-draco.glb" : SAMPLES "/ell-meshopt.glb", 0);
        cr_assert(height_at(1.75f, 0.5f) == 1 && height_at(0.5f, 1.75f) == 1 && height_at(1.25f, 1.25f) == -1);
    }
}
