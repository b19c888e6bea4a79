// An allocator that counts, and can be told to fail. For one thread.
#ifndef VOLLEY_TESTS_SUPPORT_ALLOCATOR_H
#define VOLLEY_TESTS_SUPPORT_ALLOCATOR_H

#include <volley/base.h>

typedef struct ledger {
    size_t bytes, calls;
    size_t failing_call; // The call with this number from 1 fails; 0 for none
} ledger;

volley_allocator ledger_allocator(ledger *ledger);

#endif
