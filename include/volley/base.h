// Types that every other header uses: statuses, vectors, strided arrays, the allocator and instruction sets.
//
// Throughout the API:
// - A `_desc` struct starts with its own size, and a zero field means the default. If all its fields have defaults it
//   may be null.
// - A call that fails changes nothing, except that a `create` sets its result to null and a router forgets its last
//   results.
// - No call keeps a pointer to its arguments unless its comment says so, and a null allocator means the C library's.
// - A struct that is passed with its size may gain fields at its end in later releases, and all others keep their
//   layout. So a program runs on the release that it was built with, and on later ones, which read the fields that it
//   lacks as zero and never write them. Handles and one-byte outcomes never grow.
// - An earlier release writes zeros to the fields that it lacks. If one of those is set in a struct that it reads, even
//   in one request of an array, the call fails with VOLLEY_ERROR_UNKNOWN_FIELD.
// - A pointer may be null only where its comment says so. Lengths are in the caller's units, and angles in radians.
// - Unknown flags are refused, and `reserved` must be 0.
// - The error bound is 4 units in the last place of the largest coordinate involved.
#ifndef VOLLEY_BASE_H
#define VOLLEY_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define VOLLEY_VERSION_MAJOR 1
#define VOLLEY_VERSION_MINOR 2
#define VOLLEY_VERSION_PATCH 0

#if defined(_WIN32) && defined(VOLLEY_BUILDING_SHARED)
#define VOLLEY_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define VOLLEY_API __attribute__((visibility("default")))
#else
#define VOLLEY_API
#endif

// These helpers are also exported, for languages that cannot read this header.
#ifndef VOLLEY_INLINE
#define VOLLEY_INLINE static inline
#endif

#ifdef __cplusplus
#define VOLLEY_BEGIN_DECLARATIONS extern "C" {
#define VOLLEY_END_DECLARATIONS }
#else
#define VOLLEY_BEGIN_DECLARATIONS
#define VOLLEY_END_DECLARATIONS
#endif

VOLLEY_BEGIN_DECLARATIONS

/// The largest magnitude of any coordinate or size.
#define VOLLEY_MAX_COORDINATE 1e9f
/// The magnitude of a scale factor lies between the inverse of this and this.
#define VOLLEY_MAX_SCALE 1048576.0f
/// The contents of anything that is given none. The other 31 bits mean what the caller wants.
#define VOLLEY_SOLID 1u

/// Whether a call worked, and if not, why. Later releases may add values.
typedef enum volley_status {
    VOLLEY_OK = 0,
    VOLLEY_ERROR_OUT_OF_MEMORY = 1,
    VOLLEY_ERROR_NULL_ARGUMENT = 2,
    VOLLEY_ERROR_STRUCT_SIZE = 3,
    VOLLEY_ERROR_BAD_OPTION = 4,
    VOLLEY_ERROR_NOT_FINITE = 5,
    VOLLEY_ERROR_OUT_OF_RANGE = 6,
    VOLLEY_ERROR_NEGATIVE_SIZE = 7,
    VOLLEY_ERROR_BAD_INDEX = 8,
    VOLLEY_ERROR_FLAT_HULL = 9,
    VOLLEY_ERROR_OPEN_HULL = 10,
    VOLLEY_ERROR_TOO_LARGE = 11,
    VOLLEY_ERROR_STALE_HANDLE = 12,
    VOLLEY_ERROR_ZERO_SCALE = 13,
    VOLLEY_ERROR_UNEVEN_SCALE = 14,
    VOLLEY_ERROR_ISA_UNAVAILABLE = 15,
    VOLLEY_ERROR_UNSUPPORTED = 16,
    VOLLEY_ERROR_QUEUE_FULL = 17,
    VOLLEY_ERROR_BUSY = 18,
    VOLLEY_ERROR_DUPLICATE = 19,
    VOLLEY_ERROR_WRONG_WORLD = 20,
    VOLLEY_ERROR_FILE = 21,
    VOLLEY_ERROR_FORMAT = 22,
    VOLLEY_ERROR_BAD_PORTAL = 23,
    VOLLEY_ERROR_UNCOMMITTED = 24,
    VOLLEY_ERROR_BAD_STRIDE = 25,
    VOLLEY_ERROR_UNKNOWN_FIELD = 26,
    VOLLEY_ERROR_CUT_SHORT = 27,
    VOLLEY_ERROR_CHECKSUM = 28,
    VOLLEY_ERROR_NEWER_FORMAT = 29,
    VOLLEY_STATUS_32_BITS = 0x7fffffff, ///< Not a value: it fixes the size
} volley_status;

/// Explains a status.
/// @param status Any value.
/// @return A static sentence, never null.
/// @threads Any.
VOLLEY_API const char *volley_status_message(volley_status status);

/// The version of the linked library.
/// @return Static text: "major.minor.patch".
/// @threads Any.
VOLLEY_API const char *volley_version(void);

/// A point or direction, in the caller's units.
typedef struct volley_vec3 {
    float x, y, z;
} volley_vec3;

/// A rotation. It need not have unit length, and all zeros means no rotation.
typedef struct volley_quat {
    float x, y, z, w;
} volley_quat;

/// An axis-aligned box. It is empty where a minimum exceeds its maximum.
typedef struct volley_bounds {
    volley_vec3 min, max;
} volley_bounds;

/// The half-space `dot(normal, p) <= distance`. The normal points out of it, and need not have unit length.
typedef struct volley_plane {
    volley_vec3 normal;
    float distance;
} volley_plane;

/// Values that lie `stride` bytes apart in the caller's memory. A stride of 0 repeats one value; any other must hold a
/// whole value. Where repeating can only be a stride that was left out, 0 gives VOLLEY_ERROR_BAD_STRIDE: for vertices
/// and points, for a triangle or brush that would leave vertices or planes unused, and for one object that would get an
/// array of values.
typedef struct volley_array {
    const void *data;
    size_t stride;
} volley_array;

/// Describes values in the caller's memory.
/// @param data The first value, or null for no array.
/// @param stride The bytes from one to the next.
/// @return The description.
/// @threads Any.
VOLLEY_INLINE volley_array volley_array_of(const void *data, size_t stride) {
    volley_array array = {data, stride};
    return array;
}

/// Every element of a C array, one member of each of its elements, one value for all, and no array.
#define VOLLEY_ARRAY(elements) volley_array_of((elements), sizeof((elements)[0]))
#define VOLLEY_MEMBER(elements, member) volley_array_of(&(elements)[0].member, sizeof((elements)[0]))
#define VOLLEY_REPEAT(pointer) volley_array_of((pointer), 0)
#define VOLLEY_NO_ARRAY volley_array_of(NULL, 0)

/// A source of memory. It is copied, and may be called from any thread that calls Volley or works on its jobs.
/// It must return on the thread that called it. `allocate` returns null on failure; `alignment` is at most 64.
typedef struct volley_allocator {
    void *(*allocate)(void *user, size_t size, size_t alignment);
    void (*release)(void *user, void *memory, size_t size);
    void *user;
} volley_allocator;

/// An instruction set for the kernels. All of them give the same bits.
typedef enum volley_isa {
    VOLLEY_ISA_BEST = 0,
    VOLLEY_ISA_SCALAR = 1,
    VOLLEY_ISA_SSE2 = 2,
    VOLLEY_ISA_AVX2 = 3,
    VOLLEY_ISA_AVX512 = 4,
    VOLLEY_ISA_NEON = 5,
    VOLLEY_ISA_32_BITS = 0x7fffffff, ///< Not a value: it fixes the size
} volley_isa;

/// Asks for an instruction set.
/// @param isa Any value.
/// @return Whether this build has its kernels and this CPU can run them.
/// @threads Any.
VOLLEY_API bool volley_isa_available(volley_isa isa);

/// Finds the best instruction set.
/// @return What VOLLEY_ISA_BEST stands for on this CPU.
/// @threads Any.
VOLLEY_API volley_isa volley_isa_best(void);

/// Names an instruction set.
/// @param isa Any value.
/// @return "best", "scalar", "sse2", "avx2", "avx512" or "neon"; null for any other value.
/// @threads Any.
VOLLEY_API const char *volley_isa_name(volley_isa isa);

VOLLEY_END_DECLARATIONS

#endif
