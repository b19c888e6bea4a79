// CSV files of queries, and by their first byte study files. The programs end on bad input, so here a failure jumps
// back, and what it leaves behind is freed by hand.
#include "fuzz.h"
#include "study/plan.h"
#include "support/table.h"

#include <setjmp.h>

static jmp_buf back;
static table file;
static rows block;
static plan study;
static text written;

static void on_failure(const char *message, int status) {
    EXPECT(*message && status == EXIT_BAD_INPUT);
    longjmp(back, 1);
}

static void read_table(void) {
    static const char *const names[] = {"id", "x0", "y0", "z0", "radius", "half_length"};
    table_open(&file, "fuzzed", (table_layout){names, 6, 3});
    file.block_rows = 3;
    while (table_read(&file, &block))
        for (row at = {&file, &block, 0, (char[FAULT_BYTES]){0}}; at.index < block.count; at.index++) {
            written.length = 0;
            row_write_id(&at, &written);
            EXPECT(written.length && *written.data != '=' && *written.data != '@');
            for (uint32_t column = 1; column < 6; column++)
                text_float(&written, row_number(&at, column, 0));
        }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    bool is_study = size && *data == '{';
    failure_handler = on_failure;
    put_file("fuzzed", data, size);
    study.values = NULL;
    if (!setjmp(back)) {
        if (is_study)
            plan_open(&study, "fuzzed", NULL);
        else
            read_table();
    }
    if (is_study)
        plan_close(&study);
    else
        table_close(&file);
    return 0;
}
