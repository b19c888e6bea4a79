// The planes around bare points, from qhull.
#include "core/check.h"
#include "shape/shape.h"

#ifdef VOLLEY_HAS_QHULL
#include <libqhull_r/qhull_ra.h>

#ifdef _WIN32
#define NULL_DEVICE "NUL"
#else
#define NULL_DEVICE "/dev/null"
#endif

static vec point_of(const vertexT *vertex) {
    return (vec){vertex->point[0], vertex->point[1], vertex->point[2]};
}

// Through the facet's widest fan triangle. Unlike qhull's unit normal, this is exact for points on a modest grid.
static face plane_of(qhT *qh, const facetT *facet) {
    vec first = point_of(SETfirstt_(facet->vertices, vertexT)), farthest = {0, 0, 0}, normal = {0, 0, 0};
    int count = qh_setsize(qh, facet->vertices);
    for (int i = 1; i < count; i++) {
        vec spoke = sub(point_of(SETelemt_(facet->vertices, i, vertexT)), first);
        farthest = dot(spoke, spoke) > dot(farthest, farthest) ? spoke : farthest;
    }
    for (int i = 1; i < count; i++) {
        vec candidate = cross(farthest, sub(point_of(SETelemt_(facet->vertices, i, vertexT)), first));
        normal = magnitude(candidate) > magnitude(normal) ? candidate : normal;
    }
    if (dot(normal, (vec){facet->normal[0], facet->normal[1], facet->normal[2]}) < 0)
        normal = negated(normal);
    return (face){.normal = normal, .distance = dot(normal, first)};
}

static volley_status run_qhull(const volley_allocator *allocator, qhT *qh, double *coordinates, int count,
                               buffer *planes, uint32_t *plane_count) {
    FILE *silence = fopen(NULL_DEVICE, "w"); // With no file, qhull reports to standard error
    if (!silence)
        return VOLLEY_ERROR_FILE;
    char options[] = "qhull Pp";
    qh_zero(qh, silence);
    int code = qh_new_qhull(qh, 3, count, coordinates, False, options, NULL, silence);
    volley_status status = code == qh_ERRmem ? VOLLEY_ERROR_OUT_OF_MEMORY : code ? VOLLEY_ERROR_FLAT_HULL : VOLLEY_OK;
    if (!status && qh->num_facets > VOLLEY_MAX_HULL_PLANES)
        status = VOLLEY_ERROR_TOO_LARGE;
    if (!status && !vl_buffer_reserve(allocator, planes, (size_t)qh->num_facets, sizeof(face)))
        status = VOLLEY_ERROR_OUT_OF_MEMORY;
    *plane_count = 0;
    for (const facetT *facet = qh->facet_list; !status && facet->next; facet = facet->next)
        ((face *)planes->data)[(*plane_count)++] = plane_of(qh, facet);
    int unfreed_count, unfreed_bytes;
    qh_freeqhull(qh, !qh_ALL);
    qh_memfreeshort(qh, &unfreed_count, &unfreed_bytes);
    (void)fclose(silence);
    return status;
}

volley_status vl_hull_planes(const volley_allocator *allocator, volley_array points, size_t count, buffer *planes,
                             uint32_t *plane_count) {
    size_t bytes = sizeof(qhT) + count * sizeof(vec);
    qhT *qh = vl_allocate(allocator, bytes);
    if (!qh)
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    double *coordinates = (double *)(qh + 1);
    for (size_t i = 0; i < count; i++) {
        float point[3];
        read_element(points, i, point, sizeof point);
        for (size_t axis = 0; axis < 3; axis++)
            coordinates[3 * i + axis] = point[axis];
    }
    volley_status status = run_qhull(allocator, qh, coordinates, (int)count, planes, plane_count);
    vl_release(allocator, qh, bytes);
    return status;
}
#else
volley_status vl_hull_planes(const volley_allocator *allocator, volley_array points, size_t count, buffer *planes,
                             uint32_t *plane_count) {
    (void)allocator, (void)points, (void)count, (void)planes;
    *plane_count = 0;
    return VOLLEY_ERROR_UNSUPPORTED;
}
#endif
