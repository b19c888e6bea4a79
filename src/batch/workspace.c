#include "batch/workspace.h"
#include "core/sized.h"

enum { DEFAULT_SECTORS = 1 << DEFAULT_SECTOR_BITS, DEFAULT_OCCLUDERS = 1 << 23 };

volley_status vl_workspace_create(const volley_batch_desc *desc, size_t size, void **created) {
    volley_batch_desc ours;
    volley_allocator allocator;
    TRY(vl_read_sized(&ours, SIZED(volley_batch_desc), desc));
    TRY(vl_choose_allocator(ours.allocator, &allocator));
    if ((uint32_t)ours.binning > VOLLEY_BIN_NEVER || (ours.flags & ~VOLLEY_BATCH_COUNT))
        return VOLLEY_ERROR_BAD_OPTION;
    if (ours.sector_count > 1u << MAX_SECTOR_BITS)
        return VOLLEY_ERROR_TOO_LARGE;
    ours.sector_count = ours.sector_count ? ours.sector_count : DEFAULT_SECTORS;
    ours.max_occluders = ours.max_occluders ? ours.max_occluders : DEFAULT_OCCLUDERS;
    workspace *self = vl_allocate_zeroed(&allocator, size);
    if (!self)
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    self->allocator = allocator;
    self->desc = ours;
    volley_status status = vl_workers_init(&self->workers, ours.workers, &allocator);
    vl_workers_watch(&self->workers, &self->job, "Volley batch");
    if (status)
        vl_workspace_destroy(self, size);
    else
        *created = self;
    return status;
}

void vl_workspace_destroy(workspace *self, size_t size) {
    volley_allocator allocator = self->allocator;
    vl_occluders_release(&self->cache, &allocator);
    vl_workers_release(&self->workers, &allocator);
    vl_release(&allocator, self, size);
}

void vl_workspace_start(workspace *self, const volley_view *view, job_planner *plan) {
    if (!self->job.blocking)
        volley_view_retain(view);
    self->view = view;
    for (size_t i = 0; i < STATISTICS_FIELDS; i++)
        atomic_store_explicit(&self->totals[i], 0, memory_order_relaxed);
    vl_job_start(&self->job, plan, self);
}

void vl_workspace_count(workspace *self, const statistics *slice) {
    uint64_t counts[STATISTICS_FIELDS];
    memcpy(counts, slice, sizeof counts);
    size_t first = self->desc.flags & VOLLEY_BATCH_COUNT ? 0 : offsetof(statistics, sector_tries) / sizeof(uint64_t);
    for (size_t i = first; i < STATISTICS_FIELDS; i++) {
        _Atomic uint64_t *total = &self->totals[i];
        // An atomic addition takes about as long as a ray that the occluder cache answers.
        if (self->job.alone)
            atomic_store_explicit(total, atomic_load_explicit(total, memory_order_relaxed) + counts[i],
                                  memory_order_relaxed);
        else if (counts[i])
            atomic_fetch_add_explicit(total, counts[i], memory_order_relaxed);
    }
}

statistics vl_workspace_finish(workspace *self, size_t requests) {
    uint64_t counts[STATISTICS_FIELDS];
    statistics total;
    for (size_t i = 0; i < STATISTICS_FIELDS; i++)
        counts[i] = atomic_load_explicit(&self->totals[i], memory_order_relaxed);
    memcpy(&total, counts, sizeof total);
    self->counters = (volley_counters){0,
                                       self->desc.flags & VOLLEY_BATCH_COUNT ? requests : 0,
                                       0,
                                       0,
                                       total.nodes,
                                       total.candidates,
                                       total.narrow_tests,
                                       total.early_outs,
                                       total.occluder_tries,
                                       total.occluder_hits};
    if (!self->job.blocking)
        volley_view_release(self->view);
    self->view = NULL;
    return total;
}
