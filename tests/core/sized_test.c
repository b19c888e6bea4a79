#include "allocator.h"
#include "core/sized.h"
#include <criterion/criterion.h>

// Two releases of one struct. The library has the second.
typedef struct early {
    size_t size;
    uint64_t kept;
} early;

typedef struct late {
    size_t size;
    uint64_t kept, added;
} late;

static const sized_type type = {sizeof(early), sizeof(late)};

Test(sized, a_shorter_struct_is_filled_with_zeros) {
    late theirs = {sizeof(early), 7, 9}, ours = {1, 1, 1};
    cr_assert_eq(vl_read_sized(&ours, type, &theirs), VOLLEY_OK);
    cr_assert(ours.size == sizeof ours && ours.kept == 7 && ours.added == 0);
}

Test(sized, a_shorter_struct_is_not_written_past_its_size) {
    late theirs = {sizeof(early), 7, 9};
    cr_assert_eq(vl_write_sized(&theirs, &(late){0, 1, 2}, type), VOLLEY_OK);
    cr_assert(theirs.size == sizeof(early) && theirs.kept == 1 && theirs.added == 9);
}

Test(sized, sizes_that_no_release_has_are_refused) {
    const size_t sizes[] = {0, sizeof(early) - 4, sizeof(late) + 1, MAX_STRUCT_SIZE + 4, SIZE_MAX - 3};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        late theirs = {sizes[i]}, ours = {0};
        cr_assert_eq(vl_read_sized(&ours, type, &theirs), VOLLEY_ERROR_STRUCT_SIZE);
        cr_assert_eq(vl_write_sized(&theirs, &ours, type), VOLLEY_ERROR_STRUCT_SIZE);
    }
    cr_assert_eq(check_struct_size((sized_type)FIXED(volley_object), 16), VOLLEY_ERROR_STRUCT_SIZE);
}

Test(sized, an_array_is_copied_only_if_its_size_differs) {
    ledger ledger = {.failing_call = 1};
    volley_allocator allocator = ledger_allocator(&ledger);
    buffer copy = {NULL, 0};
    const early shorter[] = {{1, 2}, {3, 4}};
    const late same[] = {{1, 2, 0}, {3, 4, 0}};
    cr_assert(vl_in_own_layout(type, same, sizeof *same, 2, &allocator, &copy) == same && !ledger.calls);
    cr_assert_null(vl_in_own_layout(type, shorter, sizeof *shorter, 2, &allocator, &copy));
    cr_assert_arr_eq(vl_in_own_layout(type, shorter, sizeof *shorter, 2, &allocator, &copy), same, sizeof same);
    vl_buffer_release(&allocator, &copy);
}
