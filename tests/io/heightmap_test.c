// Heightmaps as terrain tools write them.
#include "files.h"

#include <png.h>

TestSuite(heightmap, .init = enter_scratch_folder, .fini = leave_scratch_folder);

static float height_at(float x, float y) {
    volley_hit hit = trace_scene((volley_vec3){x, y, 65536}, (volley_vec3){x, y, -65536}, 1);
    cr_assert_eq(hit.outcome, VOLLEY_HIT);
    return 65536 - 131072 * hit.fraction;
}

static void write_png(const char *path, png_uint_32 format, const void *pixels, const uint8_t *palette) {
    png_image image = {.version = PNG_IMAGE_VERSION, .width = 2, .height = 2, .format = format, .colormap_entries = 2};
    cr_assert(png_image_write_to_file(&image, path, 0, pixels, 0, palette));
}

Test(heightmap, grey_in_every_form_of_png) {
    write_png("grey.png", PNG_FORMAT_GRAY, (const uint8_t[]){20, 20, 40, 40}, NULL);
    write_png("alpha.png", PNG_FORMAT_GA, (const uint8_t[]){20, 255, 20, 0, 40, 9, 40, 255}, NULL);
    write_png("tinted.png", PNG_FORMAT_RGB, (const uint8_t[]){21, 20, 20, 19, 20, 22, 40, 40, 41, 40, 38, 40}, NULL);
    write_png("palette.png", PNG_FORMAT_RGB_COLORMAP, (const uint8_t[]){1, 1, 0, 0},
              (const uint8_t[]){40, 40, 40, 20, 20, 20});
    write_png("16.png", PNG_FORMAT_LINEAR_Y, (const uint16_t[]){20, 20, 40, 40}, NULL);
    const char *const paths[] = {"grey.png", "alpha.png", "tinted.png", "palette.png", "16.png"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        assert_loads(paths[i], 0);
        cr_assert(height_at(0.25f, 0.5f) == 30 && height_at(0.75f, 0.25f) == 25, "%s", paths[i]);
    }
    write_png("red.png", PNG_FORMAT_RGB, (const uint8_t[12]){255}, NULL);
    assert_refused("red.png", "must be grey");
    cr_assert_eq(shell("head -c -20 grey.png >cut.png"), 0);
    assert_refused("cut.png", "cut short");
}

Test(heightmap, raw_with_a_scale_and_an_offset) {
    write_bytes("a.r16", (const uint16_t[]){0xfeff, 0xfeff, 1000, 2000}, 8); // It starts like UTF-16
    assert_loads("a.r16", VOLLEY_SCENE_Y_UP);
    cr_assert(height_at(0.5f, 0) == 0xfeff && height_at(0.5f, 1) == 1500);
    write_bytes("flat.r16", (const uint16_t[]){1500, 1500, 1500, 1500}, 8);
    assert_prints("printf 'x0,y0,z0,x1,y1,z1\\n0.5,1,250,0.5,1,0\\n' | volley trace flat.r16 - --height-scale 0.25 "
                  "--height-offset -250 | cut -d, -f3",
                  "fraction\n0.5\n");
    write_bytes("wide.raw", "\0\1\0\2\0\3\1\0\1\0\1\0", 12);
    assert_refused("wide.raw", "give its \"columns\"");
    write_text("s.json", "{\"objects\": [{\"heightfield\": {\"heights\": \"wide.raw\", \"columns\": 3, \"big_endian\": "
                         "true, \"spacing\": [4, 4], \"height_scale\": 2, \"height_offset\": -1}}]}");
    assert_loads("s.json", 0);
    cr_assert(height_at(6, 0) == 4 && height_at(6, 4) == 511);
    cr_assert_eq(shell("head -c 10 wide.raw >cut && mv cut wide.raw"), 0);
    assert_refused("s.json", "rows of 3");
}

Test(heightmap, raw_in_the_other_byte_order_is_named) {
    uint16_t slope[64 * 64];
    for (int i = 0; i < 64 * 64; i++)
        slope[i] = (uint16_t)(i % 64 * 37 + i / 64 * 101);
    write_bytes("little.raw", slope, sizeof slope);
    assert_loads("little.raw", 0);
    cr_assert_eq(height_at(2, 1), 175);
    cr_assert_eq(shell("dd if=little.raw of=big.raw conv=swab"), 0);
    assert_refused("big.raw", "looks big-endian");
}
