// What the readers of all formats share. Every function that returns false has put its message in the loader.
#ifndef VOLLEY_IO_SUPPORT_LOADER_H
#define VOLLEY_IO_SUPPORT_LOADER_H

#include <stdlib.h>
#include <string.h>
#include <volley/io.h>

VOLLEY_BEGIN_DECLARATIONS

#ifdef __GNUC__
#define PRINTF_LIKE(format_place) __attribute__((format(printf, format_place, (format_place) + 1)))
#else
#define PRINTF_LIKE(format_place)
#endif

#define MAX_FILE_BYTES ((size_t)1 << 30)

// A growing array of one type.
typedef struct list {
    void *data;
    size_t count, capacity;
} list;

typedef enum game { GAME_NONE, GAME_QUAKE3, GAME_ID_TECH_4 } game;

// The run of a scene's materials that one file brought.
typedef struct material_table {
    size_t first, count;
} material_table;

typedef struct scene_object {
    volley_object handle;
    char *name;
    material_table materials;
} scene_object;

typedef struct scene_area {
    volley_area handle;
    char *name;
} scene_area;

struct volley_scene {
    volley_areas *graph;
    list areas; // scene_area
    size_t link_count;
    volley_world *world;
    list objects;   // scene_object
    list notes;     // char *
    list materials; // volley_material
    enum game game;
    bool has_spawn;
    volley_vec3 spawn_eye, spawn_facing;
};

// A file's bytes, followed by a zero.
typedef struct source {
    char *name;
    char *data;
    size_t size;
} source;

// A piece of a file's text.
typedef struct token {
    const char *text;
    size_t length;
    bool quoted;
} token;

// For "%.*s" in a message.
#define SHOWN(token) (int)((token).length < 200 ? (token).length : 200), (token).length ? (token).text : ""

// For qsort.
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

// Rows of a linear map, and then a shift.
typedef struct affine {
    double rows[3][4];
} affine;

// How a reader added an object, so that a scene file that names the same file again can share its shapes.
typedef struct addition {
    volley_shape *shape;
    affine place;
    bool has_place;
    char *name;
    uint32_t flags;
    material_table materials;
} addition;

// How a heightmap's samples become heights, and what a RAW file does not say of itself.
typedef struct height_options {
    float scale, offset;
    uint32_t columns; // 0 for a square
    bool has_byte_order, big_endian;
} height_options;

typedef struct loader {
    const char *path; // The file in hand, which is named if memory runs out
    volley_scene *scene;
    const volley_allocator *allocator;
    const volley_workers_desc *workers;
    uint32_t flags;
    bool y_up; // Of the file or shape in hand
    height_options heights;
    material_table materials; // Of the file in hand
    volley_status status;
    char *message;
    size_t message_size;
    // The entry of a scene file that is being loaded: its pose, contents and key apply to all that it brings.
    volley_object_desc entry;
    const char *entry_name;
    bool in_scene_file, entry_has_contents;
    bool records;
    list additions;      // addition
    struct zip *archive; // While a level in one is being loaded
    const char *archive_path;
} loader;

// Both put the file's name before the text.
PRINTF_LIKE(3) bool vl_io_fail(loader *self, const char *file, const char *format, ...);
PRINTF_LIKE(3) bool vl_io_note(loader *self, const char *file, const char *format, ...);

// Turns a status of libvolley into a failure about `what`.
bool vl_io_check(loader *self, const char *file, const char *what, volley_status status);

bool vl_io_out_of_memory(loader *self, const char *file);

// Appends `count` elements of zeros, and returns the first.
void *vl_io_append(loader *self, list *list, size_t count, size_t element_size);

bool vl_io_read_file(loader *self, const char *path, source *file);
void vl_io_close(source *file);

// Makes a file of a text format plain UTF-8, and leaves any other alone. Every way of reading a file ends with this.
bool vl_io_decode(loader *self, source *file);
bool vl_io_is_binary_stl(const source *file);

// The file with the same name and another ending, from the same folder or archive; and a file of the open archive. If
// there is none, they succeed with null data.
bool vl_io_read_beside(loader *self, const source *beside, const char *ending, source *file);
bool vl_io_read_member(loader *self, const char *member, source *file);
bool vl_io_has_ending(const char *path, const char *ending);

// Loads a file of any format at the current entry's pose.
bool vl_io_load(loader *self, const char *path);

// Adds an object at `place` within the entry, or with null at the entry's own pose. The caller keeps its reference.
bool vl_io_add_object(loader *self, const char *file, volley_shape *shape, const affine *place, const char *name,
                      uint32_t flags);

// The same for a shape that was just made with `status`: it notes what the shape dropped, skips it if that is all, and
// releases it.
bool vl_io_add_shape(loader *self, const char *file, volley_status status, volley_shape *shape, const affine *place,
                     const char *name, uint32_t flags);

// volley_shape_create_mesh with the scene's allocator, workers and quality.
volley_status vl_io_create_mesh(const loader *self, const volley_mesh_desc *desc, volley_shape **shape);

bool vl_io_add_area(loader *self, const char *file, const volley_area_desc *desc, const char *name);
bool vl_io_add_link(loader *self, const char *file, const char *kind, size_t number, const volley_link_desc *desc);

// placement.c
affine vl_io_shift(volley_vec3 by);
affine vl_io_product(const affine *outer, const affine *inner);
double vl_io_determinant(const affine *map);

// Stands what has y up upright, if the file in hand does.
volley_vec3 vl_io_upright(const loader *self, volley_vec3 point);
affine vl_io_upright_place(const loader *self);

// A level's bounds with room around them.
volley_bounds vl_io_grown(volley_bounds bounds);
affine vl_io_affine_of(const volley_object_desc *pose);
volley_vec3 vl_io_transform(const affine *map, volley_vec3 point);

// The entry's pose after `place`. False if that shears or is scaled past the limits, as no pose can be.
bool vl_io_compose(const volley_object_desc *entry, const affine *place, volley_object_desc *pose);

void vl_io_set_spawn(loader *self, volley_vec3 eye, double yaw_degrees);

uint32_t vl_io_contents_bits(game game, const char *name, size_t length);

// The readers.
typedef bool reader(loader *self, const source *file);
reader vl_io_read_cooked, vl_io_read_scene, vl_io_read_tri, vl_io_read_bsp, vl_io_read_id_tech_4, vl_io_read_heightmap,
    vl_io_read_mesh_file;
bool vl_io_read_proc(loader *self, const source *file, volley_bounds bounds);

// The archive's own path is the first `path_length` bytes. A colon and a level's name may follow.
bool vl_io_load_archive(loader *self, const char *path, size_t path_length);

// Appends a heightmap's heights to a list of float, and sets the columns and rows.
bool vl_io_read_heights(loader *self, const source *file, const height_options *options, volley_heightfield_desc *desc,
                        list *heights);
void vl_io_scale_heights(const height_options *options, list *heights);

// json.c. Null after a failure. `flags` are jansson's.
struct json_t *vl_io_parse_json(loader *self, const char *file, const char *text, size_t size, size_t flags);

VOLLEY_END_DECLARATIONS

#endif
