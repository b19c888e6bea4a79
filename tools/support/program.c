#include "support/program.h"
#include "support/numbers.h"
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *program_name = "volley", *command_name = "";

void (*failure_handler)(const char *message, int status);

enum { MESSAGE_BYTES = 8192 };

// NOLINTBEGIN(clang-analyzer-valist.Uninitialized): it loses track of va_start when it checks several files in one run
#define FORMAT_MESSAGE(message, format)                                                                                \
    do {                                                                                                               \
        va_list arguments;                                                                                             \
        va_start(arguments, format);                                                                                   \
        (void)vsnprintf(message, MESSAGE_BYTES, format, arguments);                                                    \
        va_end(arguments);                                                                                             \
    } while (0)

void warn(const char *format, ...) {
    char message[MESSAGE_BYTES];
    FORMAT_MESSAGE(message, format);
    (void)fprintf(stderr, "%s: %s\n", program_name, message);
}

__attribute__((noreturn)) static void end_with(const char *message, int status) {
    if (failure_handler)
        failure_handler(message, status);
    else
        warn("%s", message);
    exit(status);
}

void fail(const char *format, ...) {
    char message[MESSAGE_BYTES];
    FORMAT_MESSAGE(message, format);
    end_with(message, EXIT_BAD_INPUT);
}

void fail_usage(const char *format, ...) {
    char message[MESSAGE_BYTES];
    FORMAT_MESSAGE(message, format);
    size_t used = strlen(message);
    (void)snprintf(message + used, MESSAGE_BYTES - used, "\nTry '%s %s%s--help'.", program_name, command_name,
                   *command_name ? " " : "");
    end_with(message, EXIT_USAGE);
}
// NOLINTEND(clang-analyzer-valist.Uninitialized)

void require(volley_status status, const char *what) {
    if (status != VOLLEY_OK)
        fail("%s: %s", what, volley_status_message(status));
}

const char *file_in_hand;

void fail_for_memory(void) {
    fail("%s%sout of memory", file_in_hand ? file_in_hand : "", file_in_hand ? ": " : "");
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        fail_for_memory();
    return memory;
}

void *reallocate(void *memory, size_t count, size_t size) {
    void *moved = count <= SIZE_MAX / size ? realloc(memory, count ? count * size : 1) : NULL;
    if (!moved)
        fail_for_memory();
    return moved;
}

static double read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double seconds_now(void) {
    return read_clock(CLOCK_MONOTONIC);
}
double thread_seconds(void) {
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static bool asks_for_help(const char *argument) {
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

int dispatch(const char *program, const char *summary, const command *const *commands, int argc, char **argv) {
    program_name = program;
    if (argc < 2)
        fail_usage("no command given");
    if (strcmp(argv[1], "--version") == 0) {
        printf("%s %s\n", program, volley_version());
        return 0;
    }
    if (asks_for_help(argv[1]) || strcmp(argv[1], "help") == 0) {
        printf("%s\n\nUsage: %s COMMAND [ARGUMENTS]\n\n", summary, program);
        for (const command *const *each = commands; *each; each++)
            printf("  %-9s %s\n", (*each)->name, (*each)->summary);
        printf("\nEach has an example: %s COMMAND --help\n", program);
        return 0;
    }
    for (const command *const *each = commands; *each; each++)
        if (strcmp(argv[1], (*each)->name) == 0) {
            command_name = (*each)->name;
            int status = (*each)->run(*each, argc - 2, argv + 2);
            if (fflush(stdout) != 0 || ferror(stdout))
                fail("cannot write to standard output");
            return status;
        }
    fail_usage("unknown command '%s'", argv[1]);
}

static const option *find_option(const option *options, const char *argument, size_t length) {
    for (; options && options->name; options++)
        if (strlen(options->name) == length && strncmp(options->name, argument, length) == 0)
            return options;
    return NULL;
}

// Not getopt_long, which takes any prefix of a name: a later flag could then break a script.
int parse_arguments(const command *self, int argc, char **argv, const option *own, const option *shared, int least,
                    int most) {
    int kept = 0;
    bool options_ended = false;
    for (int i = 0; i < argc; i++) {
        char *argument = argv[i];
        size_t length = strcspn(argument, "=");
        if (options_ended || argument[0] != '-' || argument[1] == 0) {
            argv[kept++] = argument;
            continue;
        }
        options_ended = strcmp(argument, "--") == 0;
        if (options_ended)
            continue;
        if (asks_for_help(argument)) {
            printf("%s.\n\n%s", self->summary, self->help);
            exit(0);
        }
        const option *found = find_option(own, argument, length);
        found = found ? found : find_option(shared, argument, length);
        if (!found)
            fail_usage("unknown option '%.*s'", (int)length, argument);
        if (found->flag ? argument[length] != 0 : argument[length] == 0 && i + 1 == argc)
            fail_usage("%s %s", found->name, found->flag ? "takes no value" : "needs a value");
        if (found->count && *found->count == MAX_REPEATS)
            fail_usage("%s is given more than %d times", found->name, MAX_REPEATS);
        if (found->flag)
            *found->flag = true;
        else
            found->value[found->count ? (*found->count)++ : 0] = argument[length] ? argument + length + 1 : argv[++i];
    }
    if (kept < least)
        fail_usage("%s needs %d file%s, and got %d", self->name, least, least == 1 ? "" : "s", kept);
    if (kept > most)
        fail_usage("unexpected argument '%s'", argv[most]);
    return kept;
}

uint64_t whole_option(const char *name, const char *text, uint64_t fallback, uint64_t least, uint64_t most) {
    uint64_t value = fallback;
    if (text && (!parse_unsigned(text, strlen(text), &value) || value < least || value > most))
        fail_usage("%s needs a whole number from %llu to %llu, not '%s'", name, (unsigned long long)least,
                   (unsigned long long)most, text);
    return value;
}

void numbers_option(const char *name, const char *text, size_t count, float *numbers) {
    const char *at = text;
    for (size_t i = 0; text && i < count; i++) {
        size_t length = strcspn(at, ",");
        if (!parse_float(at, length, &numbers[i]) || !(fabsf(numbers[i]) <= VOLLEY_MAX_COORDINATE) ||
            (at[length] == ',') != (i + 1 < count))
            fail_usage("%s needs %zu finite number%s, not '%s'", name, count, count == 1 ? "" : "s with commas between",
                       text);
        at += length + 1;
    }
}

volley_vec3 point_option(const char *name, const char *text) {
    float p[3] = {0, 0, 0};
    numbers_option(name, text, 3, p);
    return (volley_vec3){p[0], p[1], p[2]};
}

volley_isa isa_option(const char *text) {
    for (volley_isa isa = VOLLEY_ISA_BEST; volley_isa_name(isa); isa++)
        if (!text || strcmp(text, volley_isa_name(isa)) == 0) {
            if (!volley_isa_available(isa))
                fail("--isa %s: %s", volley_isa_name(isa), volley_status_message(VOLLEY_ERROR_ISA_UNAVAILABLE));
            return isa;
        }
    fail_usage("--isa needs scalar, sse2, avx2, avx512 or neon, not '%s'", text);
}
