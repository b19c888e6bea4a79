// Shapes: immutable geometry that any number of objects and worlds can share.
//
// Every function here may be called from any thread. A `create` function gives the caller one reference, and copies
// what it needs from its arguments. A null allocator means the C library's.
#ifndef VOLLEY_SHAPE_H
#define VOLLEY_SHAPE_H

#include <volley/jobs.h>

VOLLEY_BEGIN_DECLARATIONS

typedef struct volley_shape volley_shape;

/// The most planes of a hull or of one brush. A hull of 512 corners always fits.
#define VOLLEY_MAX_HULL_PLANES 1024
/// The most triangles of a mesh, brushes of a brush set, samples of a heightfield, or points around a hull.
#define VOLLEY_MAX_PRIMITIVES 134217728
/// The material that makes a heightfield's cell a hole.
#define VOLLEY_HOLE 255

typedef enum volley_shape_kind {
    VOLLEY_SHAPE_SPHERE = 1,
    VOLLEY_SHAPE_CAPSULE = 2,
    VOLLEY_SHAPE_BOX = 3,
    VOLLEY_SHAPE_HULL = 4,
    VOLLEY_SHAPE_MESH = 5,
    VOLLEY_SHAPE_BRUSHES = 6,
    VOLLEY_SHAPE_HEIGHTFIELD = 7,
    VOLLEY_SHAPE_KIND_32_BITS = 0x7fffffff, ///< Not a value: it fixes the size
} volley_shape_kind;

/// A solid sphere around the origin.
/// @param allocator May be null, for the C library's.
/// @param radius In the world's units, 0 or more.
/// @param shape Gets the shape, with one reference.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_shape_create_sphere(const volley_allocator *allocator, float radius,
                                                    volley_shape **shape);

/// A solid capsule whose axis runs `half_length` each way along z.
/// @param allocator May be null, for the C library's.
/// @param radius In the world's units, 0 or more.
/// @param half_length From the centre to that of a cap, in the world's units.
/// @param shape Gets the shape, with one reference.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_shape_create_capsule(const volley_allocator *allocator, float radius, float half_length,
                                                     volley_shape **shape);

/// A solid box around the origin.
/// @param allocator May be null, for the C library's.
/// @param half_extents In the world's units, 0 or more.
/// @param shape Gets the shape, with one reference.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_shape_create_box(const volley_allocator *allocator, volley_vec3 half_extents,
                                                 volley_shape **shape);

/// Give either points or planes.
typedef struct volley_hull_desc {
    size_t size;
    volley_array points; ///< volley_vec3. Inner and repeated points are fine
    size_t point_count;
    const volley_plane *planes; ///< Planes that only touch or miss the hull are fine
    size_t plane_count;
} volley_hull_desc;

/// A solid convex hull. Fails with VOLLEY_ERROR_FLAT_HULL if it has no volume, and VOLLEY_ERROR_OPEN_HULL if its planes
/// do not close it. Points go through qhull, which takes its scratch memory from the C library; a build without qhull
/// answers VOLLEY_ERROR_UNSUPPORTED to them.
/// @param allocator May be null, for the C library's.
/// @param desc Its points or planes.
/// @param shape Gets the shape, with one reference.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_shape_create_hull(const volley_allocator *allocator, const volley_hull_desc *desc,
                                                  volley_shape **shape);

/// Only front faces block, whatever the request says.
#define VOLLEY_MESH_ONE_SIDED 1u

/// How long a mesh's BVH is worked on. It never changes an answer.
typedef enum volley_build_quality {
    VOLLEY_BUILD_DEFAULT = 0,
    VOLLEY_BUILD_FAST = 1, ///< For what is built while the game runs
    VOLLEY_BUILD_HIGH = 2, ///< For levels: it searches widely for spatial splits, which suit long and slanted triangles
    VOLLEY_BUILD_QUALITY_32_BITS = 0x7fffffff, ///< Not a value: it fixes the size
} volley_build_quality;

typedef struct volley_mesh_desc {
    size_t size;
    volley_array vertices; ///< volley_vec3
    size_t vertex_count;
    volley_array triangles; ///< uint32_t[3], counter-clockwise from the front. Default: the vertices, three by three
    size_t triangle_count;
    volley_array contents;  ///< uint32_t for each triangle. Default: those of the object
    volley_array materials; ///< uint32_t for each triangle. Default: 0
    uint32_t flags;         ///< VOLLEY_MESH_ bits
    uint32_t reserved;
    volley_build_quality quality;
    uint32_t reserved_2;
    /// Who shares the work of a large mesh. The shape is the same whoever does. Default: the calling thread does it all
    const volley_workers_desc *workers;
} volley_mesh_desc;

/// A surface of triangles. Those with no area are dropped and counted; the others keep their indices.
/// @param allocator May be null, for the C library's.
/// @param desc Its vertices and triangles.
/// @param shape Gets the shape, with one reference.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_shape_create_mesh(const volley_allocator *allocator, const volley_mesh_desc *desc,
                                                  volley_shape **shape);

/// A convex solid of a level: the space behind a run of planes.
typedef struct volley_brush {
    uint32_t first_plane, plane_count;
    uint32_t contents; ///< With 0, nothing finds the brush
    uint32_t material;
} volley_brush;

typedef struct volley_brushes_desc {
    size_t size;
    const volley_plane *planes;
    size_t plane_count;
    volley_array brushes; ///< volley_brush
    size_t brush_count;
    /// uint32_t for each plane: the material that a hit on that side reports. Default: the brush's own
    volley_array side_materials;
} volley_brushes_desc;

/// A set of brushes. Empty and open ones are dropped and counted; the others keep their indices.
/// @param allocator May be null, for the C library's.
/// @param desc Their planes.
/// @param shape Gets the shape, with one reference.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_shape_create_brushes(const volley_allocator *allocator, const volley_brushes_desc *desc,
                                                     volley_shape **shape);

/// Sample (i, j) stands at (i * spacing_x, j * spacing_y, heights[j * columns + i]). Cell c = j * (columns - 1) + i is
/// cut from (i, j) to (i + 1, j + 1) into primitive 2c, which has the corner (i + 1, j), and 2c + 1. The front is up.
typedef struct volley_heightfield_desc {
    size_t size;
    uint32_t columns, rows; ///< Samples along x and y; at least 2 each
    float spacing_x, spacing_y;
    const float *heights;
    const uint8_t *materials; ///< One for each cell, or VOLLEY_HOLE. Default: 0
    /// How far down from the surface the ground is solid, except under holes. A volume or a point test whose centre is
    /// there is inside, and escapes upward. Rays meet only the surface. Default: 0
    float thickness;
    uint32_t reserved;
} volley_heightfield_desc;

/// A surface over a grid. It keeps every height exactly, in under 6 bytes a sample unless it is a thin strip.
/// @param allocator May be null, for the C library's.
/// @param desc Its samples.
/// @param shape Gets the shape, with one reference.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_shape_create_heightfield(const volley_allocator *allocator,
                                                         const volley_heightfield_desc *desc, volley_shape **shape);

/// Builds one shape at a time as a job, so that the host's workers can do it in slices between their other work.
typedef struct volley_builder volley_builder;

typedef struct volley_builder_desc {
    size_t size;
    const volley_allocator *allocator; ///< For the builder, its scratch memory and its shapes. Default: the C library's
    const volley_profiler *profiler;   ///< Optional, and copied
} volley_builder_desc;

/// Makes a builder.
/// @param desc May be null.
/// @param builder Gets the builder.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_builder_create(const volley_builder_desc *desc, volley_builder **builder);

/// Frees a builder, and a shape that was not taken from it. A build may be unfinished, but no call of volley_job_work
/// may be running on it, or come later.
/// @param builder Null is ignored.
/// @threads The builder's one user.
VOLLEY_API void volley_builder_destroy(volley_builder *builder);

/// Begins what volley_shape_create_mesh does, as a job for volley_job_work. An earlier shape that was not taken is
/// released.
/// @param builder The builder.
/// @param desc Its arrays must stay unchanged until the job is done, and its `workers` is ignored.
/// @param job_desc Callbacks for the job. May be null.
/// @param job Gets the job.
/// @return VOLLEY_ERROR_BUSY while an earlier build is running.
/// @threads The builder's one user.
VOLLEY_API volley_status volley_builder_begin_mesh(volley_builder *builder, const volley_mesh_desc *desc,
                                                   const volley_job_desc *job_desc, volley_job **job);

/// Begins what volley_shape_create_brushes does, as volley_builder_begin_mesh does for a mesh.
/// @param builder The builder.
/// @param desc Its arrays must stay unchanged until the job is done.
/// @param job_desc Callbacks for the job. May be null.
/// @param job Gets the job.
/// @return VOLLEY_ERROR_BUSY while an earlier build is running.
/// @threads The builder's one user.
VOLLEY_API volley_status volley_builder_begin_brushes(volley_builder *builder, const volley_brushes_desc *desc,
                                                      const volley_job_desc *job_desc, volley_job **job);

/// Hands the caller the finished shape.
/// @param builder The builder.
/// @param shape Gets the shape, with its one reference.
/// @return Why the build failed, VOLLEY_ERROR_BUSY while it is running, or VOLLEY_ERROR_STALE_HANDLE if there is no
///     shape to take.
/// @threads The builder's one user.
VOLLEY_API volley_status volley_builder_take_shape(volley_builder *builder, volley_shape **shape);

/// Adds a reference.
/// @param shape Null is ignored.
/// @threads Any.
VOLLEY_API void volley_shape_retain(volley_shape *shape);

/// Drops a reference. Objects hold their own, so a shape can be released once it is added.
/// @param shape Null is ignored.
/// @threads Any.
VOLLEY_API void volley_shape_release(volley_shape *shape);

typedef struct volley_shape_info {
    size_t size; ///< Set by the caller
    volley_shape_kind kind;
    uint32_t contents; ///< Every bit that a primitive has; VOLLEY_SOLID if they have none of their own
    volley_bounds bounds;
    size_t primitive_count; ///< Triangles or brushes that were kept; 1 for a convex shape
    size_t dropped_count;
    size_t bytes;
} volley_shape_info;

/// Describes a shape.
/// @param shape The shape.
/// @param info Is filled. The caller sets its size.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_shape_get_info(const volley_shape *shape, volley_shape_info *info);

/// A shape's geometry, as the arguments that would create it again. Only what belongs to its kind is set. The library
/// allocates this struct, so it may gain fields at its end.
///
/// Primitives keep their indices, and planes theirs within a hull or brush. A dropped triangle has all its corners at
/// the origin, a dropped brush has no planes, and a plane that made no face is all zeros. A plane may come back scaled
/// by a power of two. A hull that was made from points comes back as planes rounded to float; all else is exact.
typedef struct volley_geometry {
    volley_shape_kind kind;
    float radius;             ///< Of a sphere or capsule
    volley_vec3 half_extents; ///< Of a box. Its z is also a capsule's half length
    const volley_hull_desc *hull;
    const volley_mesh_desc *mesh; ///< It has no indices, and each of its arrays is aligned and has no gaps
    const volley_brushes_desc *brushes;
    const volley_heightfield_desc *heightfield;
} volley_geometry;

/// Reads a shape's geometry back.
/// @param allocator May be null, for the C library's.
/// @param shape The shape.
/// @param geometry Gets a copy, which outlives the shape.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_geometry_create(const volley_allocator *allocator, const volley_shape *shape,
                                                const volley_geometry **geometry);

/// Frees such a copy.
/// @param geometry Null is ignored.
/// @threads Any.
VOLLEY_API void volley_geometry_destroy(const volley_geometry *geometry);

typedef enum volley_feature_kind {
    VOLLEY_FEATURE_NONE = 0,
    VOLLEY_FEATURE_VERTEX = 1,
    VOLLEY_FEATURE_EDGE = 2,
    VOLLEY_FEATURE_FACE = 3,
} volley_feature_kind;

/// A vertex, edge or face of a primitive. Spheres and capsules name the point or axis at their core.
/// - Triangle: vertex i, edge i from vertex i to the next, face 0.
/// - Box: a vertex has bit 0, 1, 2 set on the +x, +y, +z side; edge 4a + k runs along axis a, with the sides of the
///   next two axes in the bits of k; faces are -x, +x, -y, +y, -z, +z.
/// - Capsule: vertex 0 and 1 at -z and +z, and edge 0. Sphere: vertex 0.
/// - Hull, brush: see volley_shape_get_feature. A face made from a plane has that plane's index in the hull or brush.
typedef struct volley_feature {
    uint16_t kind; ///< volley_feature_kind
    uint16_t index;
} volley_feature;

/// Finds the corners of a feature of a hull or brush, in the shape's frame and in no particular order.
/// @param shape The shape.
/// @param primitive The brush's index, or 0 for a hull.
/// @param feature From a hit or contact.
/// @param corners Room for `capacity` corners. May be null if that is 0.
/// @param capacity The most to write.
/// @param count Gets the true number.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_shape_get_feature(const volley_shape *shape, uint32_t primitive, volley_feature feature,
                                                  volley_vec3 *corners, size_t capacity, size_t *count);

VOLLEY_END_DECLARATIONS

#endif
