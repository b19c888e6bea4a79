#include <stdio.h>
#include <volley/jobs.h>

int main(void) {
    printf("%u\n", (unsigned)volley_default_thread_count());
    return 0;
}
