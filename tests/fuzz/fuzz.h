// What the libFuzzer targets share. Each works in a folder of its own.
#ifndef VOLLEY_TESTS_FUZZ_FUZZ_H
#define VOLLEY_TESTS_FUZZ_FUZZ_H

#include <stdlib.h>
#include <volley/base.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define EXPECT(condition) ((condition) ? (void)0 : abort())

void put_file(const char *path, const void *data, size_t size);

// The file must load and answer queries, or be refused with a message.
void try_scene(const char *path);

// Puts the checksum of cooked data right, and returns its size, or 0.
size_t seal(char *bytes, size_t room);

#endif
