// What every program does: messages, exit statuses, memory, the clock, and reading its arguments.
#ifndef VOLLEY_SUPPORT_PROGRAM_H
#define VOLLEY_SUPPORT_PROGRAM_H

#include <volley/base.h>

VOLLEY_BEGIN_DECLARATIONS

enum { EXIT_BAD_INPUT = 1, EXIT_USAGE = 2 };

#define FORMAT_CHECKED(place) __attribute__((format(printf, place, (place) + 1)))

// These write a line to standard error. The last two end the program, which discards an unfinished output file.
FORMAT_CHECKED(1) void warn(const char *format, ...);
FORMAT_CHECKED(1) __attribute__((noreturn)) void fail(const char *format, ...);
FORMAT_CHECKED(1) __attribute__((noreturn)) void fail_usage(const char *format, ...);

// If set, it reports a failure in their place. The program ends when it returns.
extern void (*failure_handler)(const char *message, int status);

// Fails unless the status is VOLLEY_OK.
void require(volley_status status, const char *what);

// Fails with the name of the file that was opened last.
extern const char *file_in_hand;
__attribute__((noreturn)) void fail_for_memory(void);

// calloc and realloc that fail the program and never return null.
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);
__attribute__((returns_nonnull)) void *reallocate(void *memory, size_t count, size_t size);

double seconds_now(void);

// The processor time of the calling thread, which leaves out the time that other programs take.
double thread_seconds(void);

// A flag sets `flag`; an option with a value sets `value`, or with `count` appends to that array of MAX_REPEATS.
typedef struct option {
    const char *name; // Such as "--any" or "-o"
    bool *flag;
    const char **value;
    size_t *count;
} option;

enum { MAX_REPEATS = 64 };

typedef struct command {
    const char *name, *summary, *help;
    int (*run)(const struct command *self, int argc, char **argv);
} command;

// Runs the command that the first argument names. The list ends with null.
int dispatch(const char *program, const char *summary, const command *const *commands, int argc, char **argv);

// Reads the options of each list, which ends with a null name; `shared` may be null. It moves the other arguments to
// the front of `argv`, and returns their number, which must be within the bounds. It answers --help itself.
int parse_arguments(const command *self, int argc, char **argv, const option *own, const option *shared, int least,
                    int most);

// The value of an option, or a usage error that names it. A null text gives the fallback.
uint64_t whole_option(const char *name, const char *text, uint64_t fallback, uint64_t least, uint64_t most);
void numbers_option(const char *name, const char *text, size_t count, float *numbers);
volley_vec3 point_option(const char *name, const char *text);
volley_isa isa_option(const char *text);

VOLLEY_END_DECLARATIONS

#endif
