#include "cli/output.h"
#include "cli/program.h"
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static FILE *stream;
static const char *shown_name;
static char final_path[PATH_MAX], draft_path[PATH_MAX + 16];
static volatile sig_atomic_t has_draft;

static void discard_draft(void) {
    if (has_draft)
        (void)unlink(draft_path);
}

static void on_signal(int number) {
    discard_draft();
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
    (void)atexit(discard_draft);
    const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (signal(endings[i], on_signal) == SIG_IGN)
            (void)signal(endings[i], SIG_IGN);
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

void output_write(const void *data, size_t bytes) {
    if (bytes && fwrite(data, 1, bytes, stream) != bytes)
        fail_to_write();
}

void output_close(void) {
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
