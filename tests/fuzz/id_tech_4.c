// A .cm, a .map and a .proc, with a zero byte between them. With no .cm, the .map is loaded.
#include "fuzz.h"

#include <stdio.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *const paths[] = {"fuzzed.cm", "fuzzed.map", "fuzzed.proc"};
    for (size_t i = 0, at = 0; i < 3; i++) {
        size_t length = at < size ? strnlen((const char *)data + at, size - at) : 0;
        if (length)
            put_file(paths[i], data + at, length);
        else
            (void)remove(paths[i]);
        at += length + 1;
    }
    try_scene(paths[size && !*data]);
    return 0;
}
