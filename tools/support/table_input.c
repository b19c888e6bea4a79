// Reads a text file piece by piece, as UTF-8.
#include "support/table.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { PIECE_BYTES = 1 << 18 };

static void drop_front(text *self, size_t count) {
    self->length -= count;
    if (count)
        memmove(self->data, self->data + count, self->length);
}

static void read_piece(input *self) {
    size_t count = fread(text_room(&self->raw, PIECE_BYTES), 1, PIECE_BYTES, self->stream);
    if (ferror(self->stream))
        fail("%s: %s", self->name, strerror(errno));
    self->raw.length += count;
    self->read += count;
    self->ended = count < PIECE_BYTES;
    size_t left = self->raw.length;
    char *from = self->raw.data, *to = text_room(&self->bytes, 2 * left);
    if (!vl_decode(&self->decoder, &from, &left, &to) || (self->ended && left))
        fail("%s: it starts as UTF-16, but is cut short or damaged", self->name);
    self->bytes.length = (size_t)(to - self->bytes.data);
    drop_front(&self->raw, self->raw.length - left);
}

void input_open(input *self, const char *path) {
    bool standard = strcmp(path, "-") == 0;
    *self = (input){.stream = standard ? stdin : fopen(path, "rb"), .name = standard ? "standard input" : path};
    struct stat facts;
    if (!self->stream)
        fail("%s: %s", path, strerror(errno));
    if (fstat(fileno(self->stream), &facts) == 0 && S_ISREG(facts.st_mode))
        self->size = (uint64_t)facts.st_size;
    file_in_hand = self->name;
    read_piece(self);
    if (self->bytes.length >= 4 && memcmp(self->bytes.data, "PK\3\4", 4) == 0)
        fail("%s: it is a zip archive or a spreadsheet's own file; save it as CSV", self->name);
}

bool input_more(input *self) {
    if (self->ended)
        return false;
    drop_front(&self->bytes, self->taken);
    self->taken = 0;
    read_piece(self);
    return true;
}

void input_close(input *self) {
    file_in_hand = NULL;
    vl_decoder_close(&self->decoder);
    if (self->stream != stdin)
        (void)fclose(self->stream);
    free(self->raw.data);
    free(self->bytes.data);
}
