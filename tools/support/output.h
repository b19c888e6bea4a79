// A program's data goes to standard output, or to a file that is written whole or not at all.
#ifndef VOLLEY_SUPPORT_OUTPUT_H
#define VOLLEY_SUPPORT_OUTPUT_H

#include <stdio.h>
#include <volley/base.h>

VOLLEY_BEGIN_DECLARATIONS

// One output is open at a time. Null or "-" is standard output. Until it is closed, a failure or a signal leaves the
// old file as it was.
FILE *output_open(const char *path);
// The same, but standard output too gets all or nothing, by way of a temporary file.
FILE *output_open_whole(const char *path);
void output_write(const void *data, size_t bytes);
void output_close(void);
// For a program that is about to end without exit.
void output_discard(void);

// With any parents that are missing.
void make_folders(const char *path);

// A bar on standard error, if that is a terminal and the work has taken a while. `share` is negative if unknown.
void progress_show(double share, const char *counted, uint64_t count);
void progress_end(void);

VOLLEY_END_DECLARATIONS

#endif
