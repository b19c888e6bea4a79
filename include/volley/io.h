// libvolley_io: loads scene files, levels and meshes into a world.
#ifndef VOLLEY_IO_H
#define VOLLEY_IO_H

#include <volley/volley.h>

VOLLEY_BEGIN_DECLARATIONS

typedef struct volley_scene volley_scene;

/// Leaves out a level's entity models, such as doors.
#define VOLLEY_SCENE_WORLD_ONLY 1u
/// Leaves out a Quake 3 level's curved patches.
#define VOLLEY_SCENE_NO_PATCHES 2u
/// Also reads a level's areas, which takes longer than its geometry. A scene file's own areas are always read.
#define VOLLEY_SCENE_AREAS 4u
/// The mesh or scene file has y up, and is stood upright: its (x, y, z) becomes (x, -z, y). Levels and heightmaps have
/// z up whatever this says.
#define VOLLEY_SCENE_Y_UP 8u
/// Builds meshes with VOLLEY_BUILD_HIGH, as suits a scene that is to be cooked.
#define VOLLEY_SCENE_HIGH_QUALITY 16u

typedef struct volley_scene_desc {
    size_t size;
    const volley_world_desc *world; ///< Its allocator and workers also serve the shapes. Parsing uses the C library's
    uint32_t flags;                 ///< VOLLEY_SCENE_ bits
    uint32_t reserved;
    float height_scale;  ///< A heightmap's sample s stands at s * height_scale + height_offset. Default: 1
    float height_offset; ///< In the world's units
} volley_scene_desc;

/// Loads a file, chosen by its ending, or "ARCHIVE:LEVEL", into a new world and commits it. It loads all of the file or
/// none. On failure it writes a sentence that names the file and the cause to `message`, which may be null.
VOLLEY_API volley_status volley_scene_load(const char *path, const volley_scene_desc *desc, volley_scene **scene,
                                           char *message, size_t message_size);

/// The same for a cooked scene in memory, such as a mapped `.volley` file. The bytes need no alignment, and are copied.
VOLLEY_API volley_status volley_scene_load_cooked(const void *bytes, size_t size, const volley_scene_desc *desc,
                                                  volley_scene **scene, char *message, size_t message_size);

/// Cooks a scene as its last commits left it: its objects and their shapes, names and materials, and its areas. The
/// other arguments are as for volley_shape_save, but after a failure `bytes` may have been written to. Objects keep
/// their order, and are numbered from 0 again if any were removed.
VOLLEY_API volley_status volley_scene_save(const volley_scene *scene, void *bytes, size_t capacity, size_t *size);

/// Destroys the scene's world too. Null is ignored.
VOLLEY_API void volley_scene_destroy(volley_scene *scene);

/// The world, for queries and further edits. Each loaded object's key is its index in the scene; the objects that one
/// entry of a scene file brings share that entry's.
VOLLEY_API volley_world *volley_scene_world(const volley_scene *scene);

/// The loaded objects have the indices from 0 up to this count.
VOLLEY_API size_t volley_scene_object_count(const volley_scene *scene);

/// All zeros for an index past the count.
VOLLEY_API volley_object volley_scene_object(const volley_scene *scene, uint32_t index);

/// Null if the object has no name. This and the other texts are valid as long as the scene is.
VOLLEY_API const char *volley_scene_object_name(const volley_scene *scene, uint32_t index);

/// What a level file says of a material. The library allocates this struct, so it may gain fields at its end.
typedef struct volley_material {
    const char *name;
    uint32_t surface_flags; ///< As the file has them: footsteps, impact marks, sky and so on
    uint32_t contents;
} volley_material;

/// The material that a hit on the object with this index reports. Null if the object's file has no table of materials,
/// as only a Quake 3 level does, or if the table has no such entry. It is valid as long as the scene is.
VOLLEY_API const volley_material *volley_scene_material(const volley_scene *scene, uint32_t index, uint32_t material);

/// The scene's areas, committed. They have the indices from 0 up to the count, a level's first.
VOLLEY_API volley_areas *volley_scene_areas(const volley_scene *scene);
VOLLEY_API size_t volley_scene_area_count(const volley_scene *scene);

/// How many links the file gave those areas; 0 for a null scene. Any thread may ask.
VOLLEY_API size_t volley_scene_link_count(const volley_scene *scene);

/// Null if the area has no name.
VOLLEY_API const char *volley_scene_area_name(const volley_scene *scene, uint32_t index);

/// What loading left out and why, a sentence each; null past the last.
VOLLEY_API const char *volley_scene_note(const volley_scene *scene, size_t index);

/// Where a level's first player start has its eye, and which way it faces. False if there is none.
VOLLEY_API bool volley_scene_spawn(const volley_scene *scene, volley_vec3 *eye, volley_vec3 *facing);

/// The bits of a contents name, such as "playerclip", in the scene's game; 0 if it has no such name. Letter case is
/// ignored.
VOLLEY_API uint32_t volley_scene_contents_bits(const volley_scene *scene, const char *name);

VOLLEY_END_DECLARATIONS

#endif
