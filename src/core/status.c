// The readable names of the public enumerations.
#include "core/compiler.h"
#include <volley/query.h>

#define TEXT_OF(value) #value
#define VERSION_TEXT(major, minor, patch) TEXT_OF(major) "." TEXT_OF(minor) "." TEXT_OF(patch)

const char *volley_version(void) {
    return VERSION_TEXT(VOLLEY_VERSION_MAJOR, VOLLEY_VERSION_MINOR, VOLLEY_VERSION_PATCH);
}

const char *volley_status_message(volley_status status) {
    static const char *const messages[] = {
        [VOLLEY_OK] = "no error",
        [VOLLEY_ERROR_OUT_OF_MEMORY] = "out of memory",
        [VOLLEY_ERROR_NULL_ARGUMENT] = "a required pointer is null",
        [VOLLEY_ERROR_STRUCT_SIZE] = "a struct's size is not set, or is one that no version of the headers gives it",
        [VOLLEY_ERROR_BAD_OPTION] = "an option has an unknown or contradictory value",
        [VOLLEY_ERROR_NOT_FINITE] = "a number is NaN or infinite",
        [VOLLEY_ERROR_OUT_OF_RANGE] = "a number is out of range",
        [VOLLEY_ERROR_NEGATIVE_SIZE] = "a size is negative",
        [VOLLEY_ERROR_BAD_INDEX] = "an index points past the end of its array",
        [VOLLEY_ERROR_FLAT_HULL] = "the hull is flat or empty",
        [VOLLEY_ERROR_OPEN_HULL] = "the planes do not close the hull",
        [VOLLEY_ERROR_TOO_LARGE] = "a count is past its limit",
        [VOLLEY_ERROR_STALE_HANDLE] = "a handle is stale",
        [VOLLEY_ERROR_ZERO_SCALE] = "a scale factor is zero",
        [VOLLEY_ERROR_UNEVEN_SCALE] = "a sphere or capsule needs scale factors of equal magnitude",
        [VOLLEY_ERROR_ISA_UNAVAILABLE] = "this CPU or build lacks the instruction set",
        [VOLLEY_ERROR_UNSUPPORTED] = "this build lacks the feature",
        [VOLLEY_ERROR_QUEUE_FULL] = "the queue is full",
        [VOLLEY_ERROR_BUSY] = "an earlier run or commit is still in flight",
        [VOLLEY_ERROR_DUPLICATE] = "an id, name or list is given twice",
        [VOLLEY_ERROR_WRONG_WORLD] = "it belongs to another world",
        [VOLLEY_ERROR_FILE] = "a file cannot be read or written",
        [VOLLEY_ERROR_FORMAT] = "a file is damaged or of an unknown format",
        [VOLLEY_ERROR_BAD_PORTAL] = "a portal is not a flat convex polygon with an area",
        [VOLLEY_ERROR_BAD_STRIDE] =
            "an array's stride is less than the size of its elements, or is 0 where they must differ",
        [VOLLEY_ERROR_UNCOMMITTED] = "the areas have edits that are not committed",
        [VOLLEY_ERROR_UNKNOWN_FIELD] = "a struct sets a field that is newer than this version of the library",
        [VOLLEY_ERROR_CUT_SHORT] = "the data is cut short",
        [VOLLEY_ERROR_CHECKSUM] = "the data is damaged: its checksum is wrong",
        [VOLLEY_ERROR_NEWER_FORMAT] = "the data has a newer format than this version of the library reads",
    };
    return (size_t)status < COUNT_OF(messages) ? messages[status] : "unknown status";
}

const char *volley_isa_name(volley_isa isa) {
    static const char *const names[] = {"best", "scalar", "sse2", "avx2", "avx512", "neon"};
    return (size_t)isa < COUNT_OF(names) ? names[isa] : NULL;
}

const char *volley_outcome_name(uint32_t outcome) {
    static const char *const names[] = {"not-reached", "clear", "hit", "inside", "invalid"};
    return names[outcome < COUNT_OF(names) ? outcome : VOLLEY_INVALID];
}
