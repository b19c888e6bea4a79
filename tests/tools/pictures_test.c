// volley view, map and explain.
#include "files.h"

#include <png.h>
#include <stdlib.h>

TestSuite(pictures, .init = enter_scratch_folder, .fini = leave_scratch_folder);

static png_image image;
static uint8_t pixels[1 << 22];

static void read_picture(const char *path) {
    image = (png_image){.version = PNG_IMAGE_VERSION};
    cr_assert(png_image_begin_read_from_file(&image, path), "%s", read_text("err"));
    image.format = PNG_FORMAT_RGB;
    cr_assert((size_t)3 * image.width * image.height <= sizeof pixels &&
              png_image_finish_read(&image, NULL, pixels, 0, NULL));
}

static const uint8_t *pixel(size_t x, size_t y) {
    return pixels + 3 * (y * image.width + x);
}

Test(pictures, view_highlights_and_names_what_is_ahead) {
    assert_prints(
        "volley view \"$SAMPLES/rooms.json\" -o v.png --eye 1,1,1 --at 5,1,1 --width 100 --height 100 --colour normal",
        "eye: 1,1,1\nalong the view: <b>&\"ball, primitive 0, at a distance of 3\n");
    read_picture("v.png");
    const uint8_t *ball = pixel(45, 45), *floor = pixel(50, 95);
    cr_assert(image.width == 100 && image.height == 100 && ball[0] > 170 && ball[2] < 90 && floor[0] == 128 &&
              floor[2] == 255);
    (void)shell("volley view \"$SAMPLES/rooms.json\" -o v.png --eye 1,1,1 --at 5,1,1 --width 100 --height 100 --colour "
                "normal --no-highlight --no-crosshair");
    read_picture("v.png");
    cr_assert(pixel(45, 45)[0] < 40 && pixel(50, 50)[0] < 40);
    assert_prints("for c in surface object material contents normal area cost; do volley view \"$SAMPLES/rooms.json\" "
                  "-o - --width 200 "
                  "--height 200 --colour $c | cksum; done | sort -u | wc -l",
                  "7\n");
}

// A closed hall of 20 by 10 metres with a gallery over its western half, and a wall across the ground floor at x = 5.
static void write_hall(void) {
    write_text("hall.json",
               "{\"objects\": [{\"name\": \"ground\", \"box\": [10, 5, 0.1]}, {\"name\": \"roof\", \"box\": [10, 5, "
               "0.1], \"position\": [0, 0, 6]},"
               "{\"name\": \"gallery\", \"box\": [5, 5, 0.1], \"position\": [-5, 0, 3]}, {\"box\": [0.1, 5, 1.4], "
               "\"position\": [5, 0, 1.4]},"
               "{\"box\": [0.1, 5, 3], \"position\": [-10, 0, 3]}, {\"box\": [0.1, 5, 3], \"position\": [10, 0, 3]},"
               "{\"box\": [10, 0.1, 3], \"position\": [0, -5, 3]}, {\"box\": [10, 0.1, 3], \"position\": [0, 5, 3]}]}");
}

Test(pictures, view_cuts_the_roof_away_and_casts_shadows) {
    write_hall();
    assert_prints("for cut in '' '--cut none' '--cut 2'; do volley view hall.json -o v.png --width 64 --height 64 --at "
                  "-4,0,3 $cut | sed -n 's/along the view: \\([a-z]*\\).*/\\1/p'; done",
                  "gallery\nroof\nground\n");
    write_text("post.json", "{\"objects\": [{\"box\": [50, 50, 0.1]}, {\"box\": [1, 1, 3], \"position\": [0, 0, 3]}]}");
    (void)shell("volley view post.json -o v.png --eye 0,0,20 --at 0,0,0 --width 100 --height 100 --no-highlight");
    read_picture("v.png");
    cr_assert_lt(pixel(59, 46)[0] + 40, pixel(41, 54)[0]);
}

Test(pictures, map_has_a_panel_for_each_storey_and_writes_what_is_seen) {
    write_hall();
    (void)shell("volley map hall.json -o both.png --size 200; volley map hall.json -o one.png --size 200 --height 1");
    read_picture("one.png");
    uint32_t one_panel = image.height;
    read_picture("both.png");
    cr_assert_gt(image.height, one_panel + 100);
    write_text("guards.csv", "id,x,y,z\nwest,-5,0,1.7\n");
    assert_prints(
        "volley map hall.json -o m.png --size 100 --observers guards.csv --values seen.csv && head -n 1 seen.csv && "
        "awk -F, 'NR > 1 && $3 < 1 && ($1 < 4.5 || $1 > 5.5) { print ($1 < 5), $4 } NR > 1 && $3 > 5 { print \"roof\" "
        "}' seen.csv | sort -u",
        "x,y,z,observers\n0 0\n1 1\n");
    assert_prints("volley map hall.json -o m.png --size 100 --exposure --values e.csv && awk -F, '$3 < 1 { n[$1 < "
                  "5]++; s[$1 < 5] += $4 } END { print (s[1] / n[1] > 1.5 * s[0] / n[0]) }' e.csv",
                  "1\n");
    assert_prints("for o in '' --cost --areas '--from 1,1,1 --to 15,1,1' \"--traces $SAMPLES/queries.csv\"; do volley "
                  "map \"$SAMPLES/rooms.json\" -o - --size 64 $o | cksum; done | sort -u | wc -l",
                  "5\n");
    assert_fails("volley map hall.json -o m.png --height -9", 1, "no floor lies below");
    assert_fails("volley map hall.json -o m.png --cost --areas", 2, "one of");
}

// Houses hide the horizon from most of a town, which is not indoors for all that.
Test(pictures, map_keeps_the_outskirts_of_a_town) {
    assert_prints("volley demo --frames 1 --save town.json >/dev/null && volley map town.json -o m.png --size 100 "
                  "--cost --values c.csv && awk -F, 'NR > 1 && $1 < 60 && $3 < 1 { n++ } END { print (n > 45) }' c.csv",
                  "1\n");
}

Test(pictures, explain_keeps_names_as_text) {
    assert_prints("volley explain \"$SAMPLES/rooms.json\" --from 1,1,1 --to 9,1,1 --radius 0.5 -o e.svg | grep -Eo "
                  "'candidates: 1|tested: blocks at .*|result: [a-z]*'",
                  "candidates: 1\ntested: blocks at 0.3125\nresult: hit\n");
    cr_assert(strstr(read_text("e.svg"), "&#60;b&#62;&#38;&#34;ball") && !strstr(read_text("e.svg"), "<b>"));
}
