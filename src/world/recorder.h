// What a world tells its capture, which lies in a higher layer.
#ifndef VOLLEY_WORLD_RECORDER_H
#define VOLLEY_WORLD_RECORDER_H

#include <volley/sight.h>

typedef struct recorder recorder;

struct recorder {
    void (*committed)(recorder *self, const volley_view *view);
    // These come before and after a checked query is run. The first's result goes to the second.
    void *(*asked)(recorder *self, const volley_query *query);
    void (*answered)(recorder *self, const volley_view *view, const volley_query *query, bool in_batch, void *asked);
    void (*sighted)(recorder *self, const volley_view *view, const volley_sight_frame *frame,
                    const volley_sight_results *results);
    // A filter's callback has said no.
    void (*refused)(recorder *self, const volley_view *view, const volley_encounter *met);
};

#endif
