#include "support/output.h"
#include "support/program.h"
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static FILE *stream, *spooled_for;
static const char *shown_name;
static char final_path[PATH_MAX], draft_path[PATH_MAX + 16];
static volatile sig_atomic_t has_draft;

void output_discard(void) {
    if (has_draft)
        (void)unlink(draft_path);
}

static void on_signal(int number) {
    output_discard();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

__attribute__((noreturn)) static void fail_to_write(void) {
    fail("cannot write %s: %s", shown_name, strerror(errno));
}

static void open_draft(const char *path, const struct stat *old) {
    // Through a link, the file that it points to is replaced.
    if (!old || !realpath(path, final_path))
        (void)snprintf(final_path, sizeof final_path, "%s", path);
    if (old && access(final_path, W_OK) != 0)
        fail_to_write();
    (void)snprintf(draft_path, sizeof draft_path, "%s.XXXXXX", final_path);
    (void)atexit(output_discard);
    const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    // With signal, a second one could end the program before the handler of the first had removed the draft.
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        struct sigaction before, handling = {.sa_handler = on_signal};
        if (sigaction(endings[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            (void)sigaction(endings[i], &handling, NULL);
    }
    int descriptor = mkstemp(draft_path);
    if (descriptor < 0)
        fail_to_write();
    has_draft = true;
    mode_t mask = umask(0);
    (void)umask(mask);
    (void)fchmod(descriptor, old ? old->st_mode & 0777 : 0666 & ~mask);
    stream = fdopen(descriptor, "wb");
}

FILE *output_open(const char *path) {
    // A closed pipe or a size limit then gives an error to report, not a silent end.
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    bool standard = !path || strcmp(path, "-") == 0;
    struct stat old;
    bool exists = !standard && stat(path, &old) == 0;
    shown_name = standard ? "to standard output" : path;
    if (standard)
        stream = stdout;
    else if (exists && !S_ISREG(old.st_mode))
        stream = fopen(path, "wb");
    else
        open_draft(path, exists ? &old : NULL);
    if (!stream)
        fail_to_write();
    return stream;
}

FILE *output_open_whole(const char *path) {
    spooled_for = output_open(path);
    if (has_draft)
        spooled_for = NULL;
    else if (!(stream = tmpfile()))
        fail_to_write();
    return stream;
}

static void unspool(void) {
    FILE *spool = stream;
    char piece[1 << 16];
    if (fflush(spool) != 0 || fseek(spool, 0, SEEK_SET) != 0)
        fail_to_write();
    stream = spooled_for;
    spooled_for = NULL;
    for (size_t count; (count = fread(piece, 1, sizeof piece, spool));)
        output_write(piece, count);
    if (ferror(spool) || fclose(spool) != 0)
        fail_to_write();
}

void make_folders(const char *path) {
    char folder[PATH_MAX];
    for (size_t length = 1; length <= strlen(path); length++) {
        (void)snprintf(folder, sizeof folder, "%.*s", (int)length, path);
        if ((path[length] == '/' || !path[length]) && mkdir(folder, 0777) != 0 && errno != EEXIST)
            fail("cannot make the folder %s: %s", folder, strerror(errno));
    }
}

void output_write(const void *data, size_t bytes) {
    if (bytes && fwrite(data, 1, bytes, stream) != bytes)
        fail_to_write();
}

void output_close(void) {
    if (spooled_for)
        unspool();
    if (fflush(stream) != 0 || ferror(stream) || (has_draft && fsync(fileno(stream)) != 0) ||
        (stream != stdout && fclose(stream) != 0) || (has_draft && rename(draft_path, final_path) != 0))
        fail_to_write();
    has_draft = false;
}

enum { BAR_WIDTH = 30 };
static double began, last_shown;

void progress_show(double share, const char *counted, uint64_t count) {
    double now = seconds_now();
    began = began > 0 ? began : now;
    // A bar would tear through rows that go to the same terminal.
    if (now - began < 0.3 || now - last_shown < 0.1 || !isatty(STDERR_FILENO) ||
        (stream == stdout && isatty(STDOUT_FILENO)))
        return;
    last_shown = now;
    (void)fprintf(stderr, "\r\033[K");
    if (share > 0) {
        int filled = (int)(BAR_WIDTH * (share < 1 ? share : 1));
        (void)fprintf(stderr, "[%.*s%*s] %3.0f%%  %.0f s left  ", filled, "##############################",
                      BAR_WIDTH - filled, "", 100 * share, (now - began) * (1 - share) / share);
    }
    (void)fprintf(stderr, "%llu %s", (unsigned long long)count, counted);
}

void progress_end(void) {
    if (last_shown > 0)
        (void)fprintf(stderr, "\r\033[K");
    began = last_shown = 0;
}
