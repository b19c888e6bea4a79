// Reads a text file piece by piece, as UTF-8.
#include "support/table.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { PIECE_BYTES = 1 << 18 };

static void read_piece(input *self, text *into) {
    size_t count = fread(text_room(into, PIECE_BYTES), 1, PIECE_BYTES, self->stream);
    if (ferror(self->stream))
        fail("%s: %s", self->name, strerror(errno));
    into->length += count;
    self->read += count;
    self->ended = count < PIECE_BYTES;
}

static void drop_front(text *self, size_t count) {
    self->length -= count;
    if (count)
        memmove(self->data, self->data + count, self->length);
}

static void convert(input *self) {
    size_t raw_left = self->raw.length, room = 2 * raw_left, room_left = room;
    char *from = self->raw.data, *to = text_room(&self->bytes, room);
    if ((iconv(self->converter, &from, &raw_left, &to, &room_left) == (size_t)-1 && errno != EINVAL) ||
        (self->ended && raw_left))
        fail("%s: it starts as UTF-16, but is cut short or damaged", self->name);
    self->bytes.length += room - room_left;
    drop_front(&self->raw, self->raw.length - raw_left);
}

// By its byte-order mark, or by the zero bytes of Latin letters.
static const char *wide_encoding(const unsigned char *start, size_t length) {
    if (length < 4)
        return NULL;
    if ((start[0] == 0xff && start[1] == 0xfe) || (start[0] && !start[1]))
        return !start[2] && !start[3] ? "UTF-32LE" : "UTF-16LE";
    if ((start[0] == 0xfe && start[1] == 0xff) || (!start[0] && start[1]))
        return "UTF-16BE";
    return NULL;
}

void input_open(input *self, const char *path) {
    bool standard = strcmp(path, "-") == 0;
    *self = (input){.stream = standard ? stdin : fopen(path, "rb"), .name = standard ? "standard input" : path};
    struct stat facts;
    if (!self->stream)
        fail("%s: %s", path, strerror(errno));
    if (fstat(fileno(self->stream), &facts) == 0 && S_ISREG(facts.st_mode))
        self->size = (uint64_t)facts.st_size;
    read_piece(self, &self->bytes);
    if (self->bytes.length >= 4 && memcmp(self->bytes.data, "PK\3\4", 4) == 0)
        fail("%s: it is a zip archive or a spreadsheet's own file; save it as CSV", self->name);
    const char *encoding = wide_encoding((const unsigned char *)self->bytes.data, self->bytes.length);
    if (encoding) {
        self->converter = iconv_open("UTF-8", encoding);
        if ((intptr_t)self->converter == -1)
            fail("%s: this system cannot read %s", self->name, encoding);
        self->raw = self->bytes;
        self->bytes = (text){0};
        convert(self);
    }
    while (self->bytes.length >= self->taken + 3 && memcmp(self->bytes.data + self->taken, "\xef\xbb\xbf", 3) == 0)
        self->taken += 3;
}

bool input_more(input *self) {
    if (self->ended)
        return false;
    drop_front(&self->bytes, self->taken);
    self->taken = 0;
    read_piece(self, self->converter ? &self->raw : &self->bytes);
    if (self->converter)
        convert(self);
    return true;
}

void input_close(input *self) {
    if (self->converter)
        (void)iconv_close(self->converter);
    if (self->stream != stdin)
        (void)fclose(self->stream);
    free(self->raw.data);
    free(self->bytes.data);
}
