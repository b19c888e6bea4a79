// Games often flush denormals or unmask exceptions. Volley computes in the IEEE default mode, and puts the caller's
// back.
#ifndef VOLLEY_CORE_FLOAT_MODE_H
#define VOLLEY_CORE_FLOAT_MODE_H

#include <stdint.h>

typedef uint64_t float_mode;

// Not inline: a call keeps the compiler from moving arithmetic across the change.
float_mode vl_enter_float_mode(void);
void vl_leave_float_mode(float_mode callers);

#endif
