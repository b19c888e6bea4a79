// Mesh files.
#include "files.h"

TestSuite(mesh_file, .init = enter_scratch_folder, .fini = leave_scratch_folder);

static volley_hit drop_at(float x, float y) {
    return trace_scene((volley_vec3){x, y, 3}, (volley_vec3){x, y, -1}, 1);
}

static void assert_front_at(float x, float y, const char *name, const char *path) {
    volley_hit hit = drop_at(x, y);
    const char *found = volley_scene_object_name(scene, hit.object.index);
    cr_assert(hit.fraction == 0.5f && hit.flags == 0, "%s: fraction %g, flags %u", path, hit.fraction, hit.flags);
    cr_assert(!name || (found && strcmp(found, name) == 0), "%s: %s", path, found);
}

Test(mesh_file, concave_faces_in_each_format) {
    cr_assert_eq(shell("cp \"$SAMPLES/ell.obj\" . && for f in glb:glb2 stl:stl bin.stl:stlb ply:ply fbx:fbxa; do "
                       "assimp export ell.obj ell.${f%:*} -f${f#*:} || exit 1; done"),
                 0);
    const char *const paths[] = {"ell.obj", "ell.glb", "ell.fbx", "ell.stl", "ell.bin.stl", "ell.ply"};
    for (int i = 0; i < 6; i++) {
        assert_loads(paths[i], 0);
        assert_front_at(1.75f, 0.5f, i < 3 ? "ell" : NULL, paths[i]);
        assert_front_at(0.5f, 1.75f, NULL, paths[i]);
        cr_assert_eq(drop_at(1.25f, 1.25f).outcome, VOLLEY_CLEAR, "%s", paths[i]);
    }
}

Test(mesh_file, a_file_named_twice_is_one_shape) {
    cr_assert_eq(shell("cp \"$SAMPLES/twins.gltf\" . && echo '{\"objects\": [{\"mesh\": \"twins.gltf\"}]}' >one.json"),
                 0);
    write_text("two.json", "{\"objects\": [{\"mesh\": \"twins.gltf\", \"name\": \"a\"}, {\"mesh\": \"twins.gltf\", "
                           "\"position\": [0, 50, 0]}]}");
    assert_loads("two.json", 0);
    assert_front_at(-0.5f, 0.5f, "a", "the first");
    assert_front_at(-0.5f, 50.5f, "left", "the second");
    assert_prints("for s in one two; do volley info $s.json | grep -o '[0-9]* bytes of shapes'; done | uniq | wc -l",
                  "1\n");
}

Test(mesh_file, text_in_other_encodings) {
    cr_assert_eq(shell("iconv -t UTF-16 \"$SAMPLES/ell.obj\" >wide.obj && printf '\\357\\273\\277{\"objects\": "
                       "[{\"mesh\": \"wide.obj\"}]}' >marked.json"),
                 0);
    assert_loads("marked.json", 0);
    assert_front_at(1.75f, 0.5f, "ell", "wide.obj");
}

Test(mesh_file, instances_and_mirrors) {
    assert_loads(SAMPLES "/twins.gltf", 0);
    assert_front_at(-0.5f, 0.5f, "left", "twins");
    assert_front_at(10.5f, 0.5f, "right", "twins");
    cr_assert_eq(drop_at(0.5f, 0.5f).outcome, VOLLEY_CLEAR);
}

// id's tools keep z up in an ASE file. An LWO file is left-handed, with clockwise fronts.
Test(mesh_file, ase_and_lwo_keep_their_axes) {
    assert_loads(SAMPLES "/slab.ase", 0);
    assert_front_at(0.5f, 0.5f, "slab", "slab.ase");
    assert_loads(SAMPLES "/slab.lwo", 0);
    assert_front_at(0.5f, 0.5f, NULL, "slab.lwo");
}

Test(mesh_file, details_that_collision_does_not_use_are_no_fault) {
    const char *const files[][2] = {
        {"a.stl",
         "solid none\nendsolid none\nsolid one\nfacet normal nan nan nan\nouter loop\nvertex 0 0 1\nvertex 2 0 1\n"
         "vertex 0 2 1\nendloop\nendfacet\nendsolid one\n"},
        {"a.ply", "\r\nply\r\nformat ascii 1.0\r\nelement vertex 3\r\nproperty float x\r\nproperty float y\r\nproperty "
                  "float z\r\n"
                  "property float nx\r\nelement face 1\r\nproperty list uchar int vertex_indices\r\nend_header\r\n"
                  "0 0 1 nan\r\n2 0 1 nan\r\n0 2 1 nan\r\n3 0 1 2\r\n"},
        {"a.obj",
         "mtllib gone.mtl\nv 0 0 1 0.5 0.5 0.5\nv 2 0 1\nv 0 2 1\nvn nan nan nan\nl 1 2\nf -3//1 -2//1 \\\n -1//1\n"}};
    for (size_t i = 0; i < 3; i++) {
        write_text(files[i][0], files[i][1]);
        assert_loads(files[i][0], 0);
        assert_front_at(0.5f, 0.5f, NULL, files[i][0]);
    }
}

Test(mesh_file, a_damaged_file_is_refused) {
    cr_assert_eq(shell("for f in glb:glb2 stl:stl bin.stl:stlb ply:ply bin.ply:plyb fbx:fbxa; do assimp export "
                       "\"$SAMPLES/ell.obj\" ell.${f%:*} -f${f#*:} -tri && "
                       "head -c $(($(wc -c <ell.${f%:*}) * 9 / 10)) ell.${f%:*} >cut.${f%:*} || exit 1; done"),
                 0);
    write_text("index.obj", "v 0 0 0\nv 1 0 0\nf 1 2 3\n");
    write_text("empty.obj", "# nothing but a comment\n");
    write_text("count.ply", "ply\nformat ascii 1.0\nelement vertex 2000000000\nproperty float x\nend_header\n0\n");
    write_text("cut.ase", "*3DSMAX_ASCIIEXPORT 200\n*GEOMOBJECT {\n");
    write_text("count.ase", "*3DSMAX_ASCIIEXPORT 200\n*GEOMOBJECT { *MESH { *MESH_NUMVERTEX 2000000000 } }\n");
    // Two triangles, of which the second names vertex 9 of 3.
    cr_assert_eq(shell("sed 's/0}}]}]/0}, \"indices\": 1}]}]/; s/2, 0]}]/2, 0]}, {\"bufferView\": 1, "
                       "\"componentType\": 5121, \"count\": 6, \"type\": \"SCALAR\"}]/; "
                       "s/36}]/36}, {\"buffer\": 1, \"byteLength\": 6}]/; s/A\"}]/A\"}, {\"byteLength\": 6, \"uri\": "
                       "\"data:application\\/octet-stream;base64,AAECAAEJ\"}]/' \"$SAMPLES/twins.gltf\" >index.gltf"),
                 0);
    assert_refused("index.gltf", "faces that name vertices");
    const char *const paths[] = {"cut.glb",   "cut.stl",   "cut.bin.stl", "cut.ply", "cut.bin.ply", "cut.fbx",
                                 "index.obj", "empty.obj", "count.ply",   "cut.ase", "count.ase"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        cr_expect(load_scene(paths[i], 0) != VOLLEY_OK && strstr(load_message, paths[i]), "%s", paths[i]);
}

Test(mesh_file, deep_nesting_is_refused) {
    cr_assert_eq(
        shell("yes 'A: {' | head -n 200000 >deep.fbx && cp deep.fbx deep.ase && yes [ | head -n 200000 >deep.glb && "
              "{ echo '{\"nodes\": ['; seq 200000 | sed 's/.*/{\"children\": [&]},/'; echo '{}]}'; } >deep.gltf"),
        0);
    assert_refused("deep.fbx", "deeper than the limit");
    assert_refused("deep.ase", "deeper than the limit");
    assert_refused("deep.gltf", "deeper than the limit");
    assert_refused("deep.glb", "depth");
    static char binary[27 + 13 * 2000] = "Kaydara FBX Binary";
    for (size_t at = 27; at < sizeof binary; at += 13)
        memcpy(binary + at, &(uint32_t){sizeof binary}, 4);
    write_bytes("deep.fbx", binary, sizeof binary);
    assert_refused("deep.fbx", "deeper than the limit");
}
