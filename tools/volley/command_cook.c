// volley cook
#include "support/output.h"
#include "support/session.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int run(const command *command, int argc, char **argv) {
    static const char ending[] = ".volley";
    session self = {.wants_areas = true};
    bool no_areas = false;
    session_parse(&self, command, argc, argv, (const option[]){{"--no-areas", .flag = &no_areas}, {0}}, 1, 1);
    size_t length = self.output ? strlen(self.output) : 0, size;
    if (length < strlen(ending) || strcasecmp(self.output + length - strlen(ending), ending) != 0)
        fail_usage("cook needs -o FILE.volley, since commands know a cooked scene by its ending");
    self.wants_areas = !no_areas;
    self.builds_well = true;
    session_load(&self, argv[0]);
    require(volley_scene_save(self.scene, NULL, 0, &size), argv[0]);
    if (size > (size_t)1 << 30)
        fail("%s: cooked, it would be larger than the limit of 1 GiB", argv[0]);
    void *bytes = allocate(size, 1);
    require(volley_scene_save(self.scene, bytes, size, &size), argv[0]);
    (void)output_open(self.output);
    output_write(bytes, size);
    output_close();
    free(bytes);
    session_close(&self);
    return 0;
}

const command cook_command = {"cook", "Save a scene with its BVHs and areas, so that it loads without a build",
                              "Usage: volley cook SCENE -o FILE.volley [OPTIONS]\n\n"
                              "  --no-areas     Leave out a level's areas\n" SESSION_HELP
                              "\nExample:\n  volley cook level.bsp -o level.volley\n",
                              run};
