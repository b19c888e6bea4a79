// JSON, through jansson.
#include "io/support/loader.h"
#include <errno.h>
#include <jansson.h>

json_t *vl_io_parse_json(loader *self, const char *file, const char *text, size_t size, size_t flags) {
    json_error_t error;
    errno = 0;
    json_t *root = json_loadb(text, size, flags, &error);
    // When memory runs out, jansson gives no cause or blames the token in hand.
    if (!root && (errno == ENOMEM || !*error.text))
        (void)vl_io_out_of_memory(self, file);
    else if (!root)
        (void)vl_io_fail(self, file, "line %d, column %d: %s", error.line, error.column, error.text);
    return root;
}
