// What volley trace shares with volley-mpi trace.
#ifndef VOLLEY_SUPPORT_TRACING_H
#define VOLLEY_SUPPORT_TRACING_H

#include "support/session.h"
#include "support/table.h"

typedef struct tracing {
    session session;
    bool any, transmittance;
} tracing;

extern const table_layout query_layout;

// Returns whether it is a plain ray.
bool read_sweep(const session *scene, const row *at, volley_sweep *sweep);

// Reads the arguments and loads the scene.
table_job tracing_open(tracing *self, const command *command, int argc, char **argv);

#define TRACE_HELP                                                                                                     \
    "QUERIES is CSV with a header, or - for standard input. Its columns:\n"                                            \
    "  x0,y0,z0,x1,y1,z1   Start and end. Alone: a ray\n"                                                              \
    "  id                  Text, echoed. Default: the row's number from 0\n"                                           \
    "  hx,hy,hz            A box of these half extents\n"                                                              \
    "  radius,half_length  A sphere, or a capsule along z\n"                                                           \
    "  qx,qy,qz,qw         The shape's rotation\n"                                                                     \
    "  mask,skin           Default: --mask, and 0\n"                                                                   \
    "Output: id,status,fraction,x,y,z,nx,ny,nz,object,primitive,contents\n\n"                                          \
    "  --any          Only whether each is blocked: id,status\n"                                                       \
    "  --transmittance  For rays, the share of light that smoke and leaves let by: id,status,transmittance\n"          \
    "  --cull-areas   With --any: call a ray blocked if its ends' areas cannot see each other\n" MASK_HELP             \
        SESSION_HELP

#endif
