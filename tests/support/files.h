// Each test of the tools works in a folder of its own.
#ifndef VOLLEY_TESTS_SUPPORT_FILES_H
#define VOLLEY_TESTS_SUPPORT_FILES_H

#include <criterion/criterion.h>
#include <volley/io.h>

void enter_scratch_folder(void);
void leave_scratch_folder(void);

void write_bytes(const char *path, const void *data, size_t size);
void write_text(const char *path, const char *text);

// The text is valid until the next call.
const char *read_text(const char *path);

// Runs a shell line that finds the built programs, and the folder $SAMPLES. Its output and errors go to the files `out`
// and `err`.
int shell(const char *line);

#define assert_prints(line, expected)                                                                                  \
    cr_assert(shell(line) == 0 && strcmp(read_text("out"), expected) == 0, "%s printed\n%s\n%s", line,                 \
              read_text("out"), read_text("err"))
#define assert_fails(line, status, part)                                                                               \
    cr_assert(shell(line) == (status) && strstr(read_text("err"), part), "%s said\n%s", line, read_text("err"))

// Loads a scene that lasts until the next one is loaded, and traces a ray through it.
extern volley_scene *scene;
volley_status load_scene(const char *path, uint32_t flags);
extern char load_message[512];
volley_hit trace_scene(volley_vec3 start, volley_vec3 end, uint32_t mask);

#define assert_loads(path, flags) cr_assert_eq(load_scene(path, flags), VOLLEY_OK, "%s", load_message)
#define assert_refused(path, part)                                                                                     \
    cr_assert(load_scene(path, 0) != VOLLEY_OK && !scene && strstr(load_message, part), "said: %s", load_message)

#endif
