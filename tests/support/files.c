#include "files.h"
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[] = "/tmp/volley-test-XXXXXX";
volley_scene *scene;
char load_message[512];

void enter_scratch_folder(void) {
    char search_path[8192];
    (void)snprintf(search_path, sizeof search_path, "%s:%s", PROGRAMS, getenv("PATH"));
    cr_assert(mkdtemp(folder) && chdir(folder) == 0 && setenv("PATH", search_path, 1) == 0 &&
              setenv("SAMPLES", SAMPLES, 1) == 0);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

void leave_scratch_folder(void) {
    volley_scene_destroy(scene);
    (void)nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void write_bytes(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wb");
    cr_assert(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

void write_text(const char *path, const char *text) {
    write_bytes(path, text, strlen(text));
}

const char *read_text(const char *path) {
    static char texts[2][1 << 16];
    static int turn;
    char *text = texts[turn++ % 2];
    FILE *file = fopen(path, "rb");
    text[file ? fread(text, 1, sizeof *texts - 1, file) : 0] = 0;
    if (file)
        (void)fclose(file);
    return text;
}

int shell(const char *line) {
    char script[4096];
    (void)snprintf(script, sizeof script, "{ %s; } >out 2>err", line);
    int status = system(script); // NOLINT(cert-env33-c): the tests use the command as a script would
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

volley_status load_scene(const char *path, uint32_t flags) {
    volley_scene_destroy(scene);
    return volley_scene_load(path, &(volley_scene_desc){.size = sizeof(volley_scene_desc), .flags = flags}, &scene,
                             load_message, sizeof load_message);
}

volley_hit trace_scene(volley_vec3 start, volley_vec3 end, uint32_t mask) {
    const volley_view *view;
    cr_assert_eq(volley_world_acquire_view(volley_scene_world(scene), &view), VOLLEY_OK);
    volley_hit hit = volley_trace_ray(view, &(volley_ray){start, end, 0, {.mask = mask}});
    volley_view_release(view);
    return hit;
}
