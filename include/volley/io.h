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
/// @param path The file.
/// @param desc May be null.
/// @param scene Gets the scene.
/// @param message Gets a sentence on failure. May be null.
/// @param message_size The bytes of room in `message`.
/// @return VOLLEY_ERROR_FILE if it cannot be read, and VOLLEY_ERROR_FORMAT if it is bad.
/// @threads Any.
VOLLEY_API volley_status volley_scene_load(const char *path, const volley_scene_desc *desc, volley_scene **scene,
                                           char *message, size_t message_size);

/// Loads a cooked scene from memory, such as a mapped `.volley` file. The bytes need no alignment, and are copied.
/// @param bytes The saved bytes.
/// @param size How many of them may be read.
/// @param desc May be null.
/// @param scene Gets the scene.
/// @param message Gets a sentence on failure. May be null.
/// @param message_size The bytes of room in `message`.
/// @return As volley_shape_load does.
/// @threads Any.
VOLLEY_API volley_status volley_scene_load_cooked(const void *bytes, size_t size, const volley_scene_desc *desc,
                                                  volley_scene **scene, char *message, size_t message_size);

/// Cooks a scene as its last commits left it: its objects and their shapes, names and materials, and its areas. Objects
/// keep their order, and are numbered from 0 again if any were removed. After a failure `bytes` may have been written
/// to.
/// @param scene The scene.
/// @param bytes Room for the bytes, or null to ask only for their number.
/// @param capacity The bytes of that room.
/// @param size Gets the number of bytes.
/// @return VOLLEY_ERROR_TOO_LARGE if they do not fit.
/// @threads The thread that commits its world and areas.
VOLLEY_API volley_status volley_scene_save(const volley_scene *scene, void *bytes, size_t capacity, size_t *size);

/// Frees a scene, with its world and areas.
/// @param scene Null is ignored.
/// @threads The thread that commits its world and areas.
VOLLEY_API void volley_scene_destroy(volley_scene *scene);

/// The world, for queries and further edits. Each loaded object's key is its index in the scene; the objects that one
/// entry of a scene file brings share that entry's.
/// @param scene The scene. May be null, which has nothing.
/// @return The world, which the scene owns.
/// @threads Any.
VOLLEY_API volley_world *volley_scene_world(const volley_scene *scene);

/// Counts the loaded objects.
/// @param scene The scene. May be null, which has nothing.
/// @return The count. They have the indices from 0 up to it.
/// @threads Any.
VOLLEY_API size_t volley_scene_object_count(const volley_scene *scene);

/// Finds a loaded object's handle.
/// @param scene The scene. May be null, which has nothing.
/// @param index The object's index in the scene.
/// @return All zeros for an index past the count.
/// @threads Any.
VOLLEY_API volley_object volley_scene_object(const volley_scene *scene, uint32_t index);

/// Names a loaded object.
/// @param scene The scene. May be null, which has nothing.
/// @param index The object's index in the scene.
/// @return Null if it has no name. The text is valid as long as the scene is.
/// @threads Any.
VOLLEY_API const char *volley_scene_object_name(const volley_scene *scene, uint32_t index);

/// What a level file says of a material. The library allocates this struct, so it may gain fields at its end.
typedef struct volley_material {
    const char *name;
    uint32_t surface_flags; ///< As the file has them: footsteps, impact marks, sky and so on
    uint32_t contents;
} volley_material;

/// Looks up the material that a hit reports.
/// @param scene The scene. May be null, which has nothing.
/// @param index The object's index in the scene.
/// @param material The hit's.
/// @return Null if the object's file has no table of materials, or the table has no such entry. It is valid as long as
///     the scene is.
/// @threads Any.
VOLLEY_API const volley_material *volley_scene_material(const volley_scene *scene, uint32_t index, uint32_t material);

/// The scene's areas, committed. They have the indices from 0 up to the count, a level's first.
/// @param scene The scene. May be null, which has nothing.
/// @return The graph, which the scene owns.
/// @threads Any.
VOLLEY_API volley_areas *volley_scene_areas(const volley_scene *scene);

/// Counts the loaded areas.
/// @param scene The scene. May be null, which has nothing.
/// @return The count.
/// @threads Any.
VOLLEY_API size_t volley_scene_area_count(const volley_scene *scene);

/// Counts the links that the file gave its areas.
/// @param scene The scene. May be null, which has nothing.
/// @return The count.
/// @threads Any.
VOLLEY_API size_t volley_scene_link_count(const volley_scene *scene);

/// Names a loaded area.
/// @param scene The scene. May be null, which has nothing.
/// @param index The area's index.
/// @return Null if it has no name. The text is valid as long as the scene is.
/// @threads Any.
VOLLEY_API const char *volley_scene_area_name(const volley_scene *scene, uint32_t index);

/// Tells what loading left out, and why.
/// @param scene The scene. May be null, which has nothing.
/// @param index Counts from 0.
/// @return A sentence, or null past the last. It is valid as long as the scene is.
/// @threads Any.
VOLLEY_API const char *volley_scene_note(const volley_scene *scene, size_t index);

/// Finds a level's first player start.
/// @param scene The scene. May be null, which has nothing.
/// @param eye Gets where his eye is.
/// @param facing Gets which way he faces.
/// @return False if there is none.
/// @threads Any.
VOLLEY_API bool volley_scene_spawn(const volley_scene *scene, volley_vec3 *eye, volley_vec3 *facing);

/// Looks up a contents name in the scene's game.
/// @param scene The scene. May be null, which has nothing.
/// @param name Such as "playerclip", in any letter case.
/// @return Its bits, or 0 if there is no such name.
/// @threads Any.
VOLLEY_API uint32_t volley_scene_contents_bits(const volley_scene *scene, const char *name);

VOLLEY_END_DECLARATIONS

#endif
