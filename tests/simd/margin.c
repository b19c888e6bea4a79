#include "margin.h"
#include <criterion/criterion.h>

enum { TRIALS = 12000 };

static const probes *const built[] = {
#ifdef VOLLEY_HAS_SSE2
    &vl_sse2_probes,
#endif
#ifdef VOLLEY_HAS_AVX2
    &vl_avx2_probes,
    &vl_avx512_probes,
#endif
#ifdef VOLLEY_HAS_NEON
    &vl_neon_probes,
#endif
};

void observe(margin *self, double bounds_away, bool decided) {
    if (isnan(bounds_away))
        cr_assert_fail("The reference gave no number");
    if (decided)
        self->nearest_decided = min_d(self->nearest_decided, bounds_away);
    else
        self->farthest_undecided = max_d(self->farthest_undecided, bounds_away);
}

void observe_allowance(margin *self, double bounds) {
    observe(self, bounds, true);
    observe(self, bounds, false);
}

void expect_margins(trial *run, uint32_t margin_count, double error) {
    for (size_t which = 0; which < COUNT_OF(built); which++) {
        volley_isa isa = built[which]->table->isa;
        if (!volley_isa_available(isa))
            continue;
        generator random = {1};
        margin margins[MOST_MARGINS];
        for (uint32_t i = 0; i < MOST_MARGINS; i++)
            margins[i] = (margin){INFINITY, -INFINITY};
        for (uint32_t i = 0; i < TRIALS; i++)
            run(built[which], &random, margins);
        for (uint32_t i = 0; i < margin_count; i++)
            cr_expect(fabs(margins[i].nearest_decided - 1) < error && fabs(margins[i].farthest_undecided - 1) < error,
                      "%s, margin %u: decided at %.3f bounds, and undecided at %.3f", volley_isa_name(isa), i,
                      margins[i].nearest_decided, margins[i].farthest_undecided);
    }
}
