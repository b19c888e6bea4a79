#include "checks.h"
#include "digest.h"

Test(sizes, longer_structs_get_the_same_bits) {
    model *self = model_create(5, 8, NULL);
    const volley_view *in = model_fill(self, 100);
    volley_batch *batch;
    MUST(volley_batch_create(&(volley_batch_desc){.size = sizeof(volley_batch_desc), .binning = VOLLEY_BIN_ALWAYS},
                             &batch));
    uint64_t expected = digest_queries(self, in, NULL, 1, 300, false);
    cr_assert_eq(digest_longer_queries(self, in, NULL, 1, 300), expected);
    cr_assert_eq(digest_longer_queries(self, in, batch, 1, 300), expected);
    volley_batch_destroy(batch);
    volley_view_release(in);
    model_destroy(self);
}
