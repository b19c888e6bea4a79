// Prints one hash of the results of every kind of query, and fails unless it is the same on every instruction set, on 1
// to 8 threads, singly and in batches, shuffled, binned, and with warm occluders. Other platforms must print the same
// line.
#include "digest.h"
#include <stdio.h>
#include <stdlib.h>

static uint64_t digest_world(volley_isa isa, int objects, uint32_t threads, volley_binning binning, size_t requests) {
    volley_workers_desc workers = {.size = sizeof workers, .thread_count = threads};
    model *self =
        model_create(5, objects > 20 ? 16 : 5, &(volley_world_desc){.size = sizeof(volley_world_desc), .isa = isa});
    for (int kind = MESH; kind <= HEIGHTFIELD; kind++)
        MUST(volley_world_add(self->world, OBJECT(.shape = self->shapes[kind].shape, .flags = VOLLEY_OBJECT_LEVEL),
                              NULL));
    volley_view_release(model_fill(self, objects));
    for (int i = 0; i < objects; i += 3)
        MUST((i % 2 ? volley_edits_set_opacities : volley_edits_set_densities)(volley_world_edits(self->world), 1,
                                                                               VOLLEY_REPEAT(&self->objects[i].handle),
                                                                               VOLLEY_REPEAT(&(float){0.25f})));
    const volley_view *view = commit_and_view(self->world);
    volley_batch *batch = NULL;
    if (threads)
        MUST(volley_batch_create(
            &(volley_batch_desc){.size = sizeof(volley_batch_desc), .workers = &workers, .binning = binning}, &batch));
    uint64_t hash = digest_queries(self, view, batch, 9, requests, false);
    if (binning == VOLLEY_BIN_ALWAYS && digest_queries(self, view, batch, 9, requests, true) != hash)
        hash = 0;
    volley_batch_destroy(batch);
    volley_view_release(view);
    model_destroy(self);
    return hash;
}

// In a world of a few objects most rays are clear, and in one of many most are blocked.
static uint64_t digest(volley_isa isa, uint32_t threads, volley_binning binning, size_t requests) {
    return 31 * digest_world(isa, 7, threads, binning, requests) + digest_world(isa, 150, threads, binning, requests);
}

int main(int argc, char **argv) {
    size_t requests = argc > 1 ? strtoul(argv[1], NULL, 10) : 3100;
    uint64_t expected = digest(VOLLEY_ISA_SCALAR, 0, VOLLEY_BIN_NEVER, requests);
    int failures = 0;
    for (uint32_t variant = 0; variant < 18; variant++) {
        // Each instruction set singly and in a binned batch, and then the best on each number of threads.
        volley_isa isa = variant < 10 ? (volley_isa)(1 + variant / 2) : VOLLEY_ISA_BEST;
        uint32_t threads = variant < 10 ? variant % 2 : variant - 9;
        if (variant && volley_isa_available(isa) &&
            digest(isa, threads, variant < 10 && threads ? VOLLEY_BIN_ALWAYS : VOLLEY_BIN_AUTO, requests) != expected) {
            printf("%s on %u threads differs\n", volley_isa_name(isa), threads);
            failures++;
        }
    }
    printf("%08x%08x\n", (unsigned)(expected >> 32), (unsigned)expected);
    return failures != 0;
}
