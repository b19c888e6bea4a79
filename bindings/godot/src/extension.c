// Registers VolleyMirror, the class that the add-on's scripts are built on.
#include "mirror.h"
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED __attribute__((visibility("default")))
#endif

// Each letter is an argument: b, i, f, v (Vector3), t (Transform3D), or a packed array of B (bytes), I (32 bits), L (64
// bits), F (floats) or V (vectors).
typedef struct listed_method {
    const char *name, *takes;
    method *run;
} listed_method;

#define METHOD(name, takes)                                                                                            \
    { #name, takes, name }
static const listed_method methods[] = {
    METHOD(make_rounded_box, "vf"), // Half extents, radius
    METHOD(make_hull, "V"),
    METHOD(make_mesh, "Vb"),      // Faces, whether their backs collide
    METHOD(make_heightmap, "Fi"), // Heights, width
    METHOD(free_shape, "i"),
    METHOD(add_source, "iiiiii"), // Place, node, body, shape resource, kind, entity
    METHOD(add_part, "iitb"),     // Source, shape, transform, whether it never moves
    METHOD(remove_source, "i"),
    METHOD(sync_sources, "bL"), // Whether the tree is paused, nodes with another shape
    METHOD(are_clear, "VViIB"),
    METHOD(cast, "VViIitfFVVVLI"),     // Then shape, rotation, margin, and the arrays of VolleyHits3D
    METHOD(set_observer, "iiiiiffff"), // Id, node, entity, teams, mask, range, the two angles, near range
    METHOD(set_target, "iiiiV"),       // Id, node, entity, teams, points
    METHOD(forget_sight_id, "i"),
    METHOD(update_sight, "II"),
};

static GDExtensionClassLibraryPtr library;
static string_name class_name, parent_name;
static GDExtensionVariantFromTypeConstructorFunc variant_of_whole;

void *list_reserve(list *self, size_t count, size_t item_size) {
    if (count * item_size < self->bytes)
        return self->items;
    size_t bytes = (count + count / 2 + 1) * item_size;
    void *grown = realloc(self->items, bytes);
    if (!grown) {
        (void)succeeded(VOLLEY_ERROR_OUT_OF_MEMORY, "making room");
        return NULL;
    }
    self->bytes = bytes;
    return self->items = grown;
}

static GDExtensionVariantType type_of(char letter) {
    static const char letters[] = "bifvtBILFV";
    static const GDExtensionVariantType types[] = {GDEXTENSION_VARIANT_TYPE_BOOL,
                                                   GDEXTENSION_VARIANT_TYPE_INT,
                                                   GDEXTENSION_VARIANT_TYPE_FLOAT,
                                                   GDEXTENSION_VARIANT_TYPE_VECTOR3,
                                                   GDEXTENSION_VARIANT_TYPE_TRANSFORM3D,
                                                   GDEXTENSION_VARIANT_TYPE_PACKED_BYTE_ARRAY,
                                                   GDEXTENSION_VARIANT_TYPE_PACKED_INT32_ARRAY,
                                                   GDEXTENSION_VARIANT_TYPE_PACKED_INT64_ARRAY,
                                                   GDEXTENSION_VARIANT_TYPE_PACKED_FLOAT32_ARRAY,
                                                   GDEXTENSION_VARIANT_TYPE_PACKED_VECTOR3_ARRAY};
    return types[strchr(letters, letter) - letters];
}

static void call_method(void *listed, GDExtensionClassInstancePtr instance, arguments given, GDExtensionInt count,
                        GDExtensionVariantPtr result, GDExtensionCallError *error) {
    const listed_method *called = listed;
    int32_t wanted = (int32_t)strlen(called->takes);
    *error = (GDExtensionCallError){count == wanted  ? GDEXTENSION_CALL_OK
                                    : count < wanted ? GDEXTENSION_CALL_ERROR_TOO_FEW_ARGUMENTS
                                                     : GDEXTENSION_CALL_ERROR_TOO_MANY_ARGUMENTS,
                                    0, wanted};
    for (int32_t i = 0; i < wanted && !error->error; i++)
        if (godot.variant_get_type(given[i]) != type_of(called->takes[i]))
            *error =
                (GDExtensionCallError){GDEXTENSION_CALL_ERROR_INVALID_ARGUMENT, i, (int32_t)type_of(called->takes[i])};
    if (!error->error)
        variant_of_whole(result, &(int64_t){called->run(instance, given)});
}

static void free_mirror(void *unused, GDExtensionClassInstancePtr instance) {
    (void)unused;
    mirror *self = instance;
    free_sources(self);
    for (size_t i = 0; i < self->shapes.count; i++)
        volley_shape_release(((mirrored_shape *)self->shapes.items)[i].shape);
    void *arrays[] = {self->shapes.items,  self->sources.items,  self->bodies.items,  self->watchers.items,
                      self->watched.items, self->requests.items, self->results.items, self->more_requests.items};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    volley_sight_destroy(self->sight);
    volley_batch_destroy(self->batch);
    volley_world_destroy(self->world);
    free(self);
}

// If a part cannot be made it stays null, which every call then reports.
static GDExtensionObjectPtr create_mirror(void *unused, GDExtensionBool notifies) {
    (void)unused, (void)notifies;
    mirror *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    volley_workers_desc workers = godot_workers();
    volley_batch_desc desc = {.size = sizeof desc, .workers = &workers};
    (void)(succeeded(volley_world_create(&(volley_world_desc){.size = sizeof(volley_world_desc), .workers = &workers},
                                         &self->world),
                     "starting") &&
           succeeded(volley_batch_create(&desc, &self->batch), "starting") &&
           succeeded(volley_sight_create(&desc, &self->sight), "starting"));
    GDExtensionObjectPtr object = godot.classdb_construct_object2(&parent_name);
    godot.object_set_instance(object, &class_name, self);
    return object;
}

// With variable arguments, Godot passes Variants and never bare pointers, so the methods can check their types.
static void register_method(const listed_method *listed) {
    string_name name = name_of(listed->name), none = {NULL};
    GDExtensionPropertyInfo result = {GDEXTENSION_VARIANT_TYPE_INT, &none, &none, 0, &none, 0};
    GDExtensionClassMethodInfo info = {.name = &name,
                                       .method_userdata = (void *)listed,
                                       .call_func = call_method,
                                       .method_flags = GDEXTENSION_METHOD_FLAG_NORMAL | GDEXTENSION_METHOD_FLAG_VARARG,
                                       .has_return_value = true,
                                       .return_value_info = &result};
    godot.classdb_register_extension_class_method(library, &class_name, &info);
}

static void initialise(void *unused, GDExtensionInitializationLevel level) {
    (void)unused;
    if (level != GDEXTENSION_INITIALIZATION_SCENE ||
        !succeeded(godot_find_methods() ? VOLLEY_OK : VOLLEY_ERROR_UNSUPPORTED, "this Godot"))
        return;
    variant_of_whole = godot.get_variant_from_type_constructor(GDEXTENSION_VARIANT_TYPE_INT);
    class_name = name_of("VolleyMirror");
    parent_name = name_of("RefCounted");
    GDExtensionClassCreationInfo4 info = {
        .is_exposed = true, .create_instance_func = create_mirror, .free_instance_func = free_mirror};
    godot.classdb_register_extension_class4(library, &class_name, &parent_name, &info);
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
        register_method(&methods[i]);
}

static void deinitialise(void *unused, GDExtensionInitializationLevel level) {
    (void)unused;
    if (level == GDEXTENSION_INITIALIZATION_SCENE && class_name.opaque)
        godot.classdb_unregister_extension_class(library, &class_name);
}

EXPORTED GDExtensionBool volley_godot_start(GDExtensionInterfaceGetProcAddress find, GDExtensionClassLibraryPtr loaded,
                                            GDExtensionInitialization *initialisation);

GDExtensionBool volley_godot_start(GDExtensionInterfaceGetProcAddress find, GDExtensionClassLibraryPtr loaded,
                                   GDExtensionInitialization *initialisation) {
    library = loaded;
    *initialisation = (GDExtensionInitialization){GDEXTENSION_INITIALIZATION_SCENE, NULL, initialise, deinitialise};
    return godot_find_functions(find);
}
