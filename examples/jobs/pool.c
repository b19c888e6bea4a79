// The built-in pool needs no set-up.
#include "frames.h"

int main(void) {
    run_frames(&(scheduler){.workers = NULL});
    return 0;
}
