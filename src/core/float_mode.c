#include "core/float_mode.h"

float_mode vl_enter_float_mode(void) {
    float_mode callers = read_float_mode();
    if (!is_default_mode(callers))
        write_float_mode(DEFAULT_MODE);
    return callers;
}

void vl_leave_float_mode(float_mode callers) {
    if (!is_default_mode(callers))
        write_float_mode(callers);
}
