// volley view and volley explain.
#include "files.h"

#include <png.h>

TestSuite(pictures, .init = enter_scratch_folder, .fini = leave_scratch_folder);

Test(pictures, view_highlights_and_names_what_is_ahead) {
    assert_prints(
        "volley view \"$SAMPLES/rooms.json\" -o v.png --eye 1,1,1 --at 5,1,1 --width 100 --height 100 --colour normal",
        "eye: 1,1,1\nalong the view: <b>&\"ball, primitive 0, at a distance of 3\n");
    uint8_t pixels[100][100][3];
    png_image image = {.version = PNG_IMAGE_VERSION};
    cr_assert(png_image_begin_read_from_file(&image, "v.png") && image.width == 100 && image.height == 100);
    image.format = PNG_FORMAT_RGB;
    cr_assert(png_image_finish_read(&image, NULL, pixels, 0, NULL));
    const uint8_t *ball = pixels[45][45], *floor = pixels[95][50], *sky = pixels[2][50];
    cr_assert(ball[0] > 170 && ball[2] < 90 && floor[0] == 128 && floor[2] == 255 && sky[2] < 64);
    assert_prints("for c in object contents normal area cost; do volley view \"$SAMPLES/rooms.json\" -o - --width 64 "
                  "--height 64 --colour $c | cksum; done | sort -u | wc -l",
                  "5\n");
}

Test(pictures, explain_keeps_names_as_text) {
    assert_prints("volley explain \"$SAMPLES/rooms.json\" --from 1,1,1 --to 9,1,1 --radius 0.5 -o e.svg | grep -Eo "
                  "'candidates: 1|tested: blocks at .*|result: [a-z]*'",
                  "candidates: 1\ntested: blocks at 0.3125\nresult: hit\n");
    cr_assert(strstr(read_text("e.svg"), "&#60;b&#62;&#38;&#34;ball") && !strstr(read_text("e.svg"), "<b>"));
}
