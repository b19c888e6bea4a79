// One hash of the results of every kind of query.
#ifndef VOLLEY_TESTS_SUPPORT_DIGEST_H
#define VOLLEY_TESTS_SUPPORT_DIGEST_H

#include "model.h"

uint64_t hash_bytes(uint64_t hash, const void *data, size_t size);

// Runs `count` requests of each kind, which depend only on the seed, the model's shapes and its first 16 handles. With
// a null batch they run one at a time. With `shuffled` they are submitted in another order.
uint64_t digest_queries(model *self, const volley_view *view, volley_batch *batch, uint64_t seed, size_t count,
                        bool shuffled);

// The same in order, with every request, result and item that can grow passed at a larger size.
uint64_t digest_longer_queries(model *self, const volley_view *view, volley_batch *batch, uint64_t seed, size_t count);

#endif
