// The headers' inline helpers as functions of the library, so that C#, Rust and other languages can call the whole API.
#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#endif

#define VOLLEY_INLINE VOLLEY_API
#include <volley/volley.h>
