// The parts of Godot that the extension uses, through its C interface. Only builds of Godot in single precision fit.
#ifndef VOLLEY_GODOT_GODOT_H
#define VOLLEY_GODOT_GODOT_H

#include <gdextension_interface.h>
#include <volley/volley.h>

typedef struct transform3d {
    float rows[3][3];
    volley_vec3 origin;
} transform3d;

// clang-format off
#define GODOT_FUNCTIONS(X) \
    X(ClassdbConstructObject2, classdb_construct_object2) \
    X(ClassdbGetMethodBind, classdb_get_method_bind) \
    X(ClassdbRegisterExtensionClass4, classdb_register_extension_class4) \
    X(ClassdbRegisterExtensionClassMethod, classdb_register_extension_class_method) \
    X(ClassdbUnregisterExtensionClass, classdb_unregister_extension_class) \
    X(GetVariantFromTypeConstructor, get_variant_from_type_constructor) \
    X(GetVariantGetInternalPtrFunc, variant_get_ptr_internal_getter) \
    X(GlobalGetSingleton, global_get_singleton) \
    X(ObjectGetInstanceFromId, object_get_instance_from_id) \
    X(ObjectMethodBindPtrcall, object_method_bind_ptrcall) \
    X(ObjectSetInstance, object_set_instance) \
    X(PackedByteArrayOperatorIndex, packed_byte_array_operator_index) \
    X(PackedFloat32ArrayOperatorIndex, packed_float32_array_operator_index) \
    X(PackedFloat32ArrayOperatorIndexConst, packed_float32_array_operator_index_const) \
    X(PackedInt32ArrayOperatorIndex, packed_int32_array_operator_index) \
    X(PackedInt32ArrayOperatorIndexConst, packed_int32_array_operator_index_const) \
    X(PackedInt64ArrayOperatorIndex, packed_int64_array_operator_index) \
    X(PackedVector3ArrayOperatorIndex, packed_vector3_array_operator_index) \
    X(PackedVector3ArrayOperatorIndexConst, packed_vector3_array_operator_index_const) \
    X(ObjectGetInstanceId, object_get_instance_id) \
    X(RefSetObject, ref_set_object) \
    X(PrintError, print_error) \
    X(StringNameNewWithLatin1Chars, string_name_new_with_latin1_chars) \
    X(VariantCall, variant_call) \
    X(VariantGetType, variant_get_type) \
    X(WorkerThreadPoolAddNativeGroupTask, worker_thread_pool_add_native_group_task)
// clang-format on

#define DECLARE_FUNCTION(type, name) GDExtensionInterface##type name;
typedef struct godot_interface {
    GODOT_FUNCTIONS(DECLARE_FUNCTION)
} godot_interface;

extern godot_interface godot;

// The first is for when the library loads, and the second for when the scene's classes exist. False if Godot lacks
// something.
bool godot_find_functions(GDExtensionInterfaceGetProcAddress find);
bool godot_find_methods(void);

// A StringName that lasts as long as Godot does. The text must too.
typedef struct string_name {
    void *opaque;
} string_name;
string_name name_of(const char *text);

// Reports a failure as push_error does. Returns whether the status is VOLLEY_OK.
bool succeeded(volley_status status, const char *what);

// Arguments, whose types have been checked.
typedef const GDExtensionConstVariantPtr *arguments;
void *value_in(GDExtensionConstVariantPtr of);
static inline int64_t whole_at(arguments given, int place) {
    return *(const int64_t *)value_in(given[place]);
}
static inline float number_at(arguments given, int place) {
    return (float)*(const double *)value_in(given[place]);
}
static inline bool truth_at(arguments given, int place) {
    return *(const uint8_t *)value_in(given[place]);
}

// The elements of a packed array; null if it has none. The second first resizes it, and gives null if that fails.
size_t length_of(GDExtensionConstVariantPtr packed);
const void *elements_of(GDExtensionConstVariantPtr packed, size_t *count);
void *resized(GDExtensionConstVariantPtr packed, size_t count);

// Nodes are kept by their instance ids, which cannot dangle. Null if it has been freed or is outside the tree.
GDExtensionObjectPtr node_in_tree(uint64_t id);
transform3d global_transform_of(GDExtensionObjectPtr node);

// The getters that give a number or a truth. The node must be of the class that has it.
typedef enum getter {
    IS_INSIDE_TREE,
    CAN_PROCESS,
    SHAPE_IS_DISABLED,
    POLYGON_IS_DISABLED,
    BODY_LAYER,
    BODY_DISABLE_MODE,
    GRID_MAP_LAYER,
    CSG_LAYER,
    CSG_USES_COLLISION,
    GETTER_COUNT
} getter;
int64_t ask_node(GDExtensionObjectPtr node, getter which);

// The instance id of a CollisionShape3D's shape, or 0.
uint64_t shape_id_of(GDExtensionObjectPtr node);

// Volley's parallel-for on Godot's WorkerThreadPool.
volley_workers_desc godot_workers(void);

#endif
