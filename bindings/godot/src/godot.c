#include "godot.h"
#include <stdio.h>
#include <stdlib.h>

godot_interface godot;

// Large enough for a Variant in any build.
typedef struct variant {
    uint64_t opaque[5];
} variant;

static struct {
    GDExtensionMethodBindPtr asked[GETTER_COUNT], get_global_transform, get_shape, wait_for_group;
    GDExtensionVariantGetInternalPtrFunc getters[GDEXTENSION_VARIANT_TYPE_VARIANT_MAX];
    GDExtensionVariantFromTypeConstructorFunc from_whole;
    string_name size, resize;
    GDExtensionObjectPtr pool;
} found;

bool godot_find_functions(GDExtensionInterfaceGetProcAddress find) {
    bool has_all = true;
#define FIND_FUNCTION(type, name)                                                                                      \
    has_all &= (godot.name = (GDExtensionInterface##type)(void (*)(void))find(#name)) != NULL;
    GODOT_FUNCTIONS(FIND_FUNCTION)
    return has_all;
}

string_name name_of(const char *text) {
    string_name made;
    godot.string_name_new_with_latin1_chars(&made, text, true);
    return made;
}

// The hash stands for the method's signature. Godot keeps old ones working.
static GDExtensionMethodBindPtr method_of(const char *owner, const char *method, int64_t hash) {
    string_name names[2] = {name_of(owner), name_of(method)};
    return godot.classdb_get_method_bind(&names[0], &names[1], hash);
}

bool godot_find_methods(void) {
    static const struct {
        const char *owner, *method;
        int64_t hash;
    } asked[GETTER_COUNT] = {{"Node", "is_inside_tree", 36873697},
                             {"Node", "can_process", 36873697},
                             {"CollisionShape3D", "is_disabled", 36873697},
                             {"CollisionPolygon3D", "is_disabled", 36873697},
                             {"CollisionObject3D", "get_collision_layer", 3905245786},
                             {"CollisionObject3D", "get_disable_mode", 410164780},
                             {"GridMap", "get_collision_layer", 3905245786},
                             {"CSGShape3D", "get_collision_layer", 3905245786},
                             {"CSGShape3D", "is_using_collision", 36873697}};
    bool has_all = true;
    for (int i = 0; i < GETTER_COUNT; i++)
        has_all &= (found.asked[i] = method_of(asked[i].owner, asked[i].method, asked[i].hash)) != NULL;
    for (int type = GDEXTENSION_VARIANT_TYPE_BOOL; type <= GDEXTENSION_VARIANT_TYPE_PACKED_VECTOR3_ARRAY; type++)
        found.getters[type] = godot.variant_get_ptr_internal_getter((GDExtensionVariantType)type);
    found.from_whole = godot.get_variant_from_type_constructor(GDEXTENSION_VARIANT_TYPE_INT);
    found.size = name_of("size");
    found.resize = name_of("resize");
    found.get_shape = method_of("CollisionShape3D", "get_shape", 3214262478);
    found.get_global_transform = method_of("Node3D", "get_global_transform", 3229777777);
    found.wait_for_group = method_of("WorkerThreadPool", "wait_for_group_task_completion", 1286410249);
    return has_all && found.get_shape && found.get_global_transform && found.wait_for_group;
}

bool succeeded(volley_status status, const char *what) {
    if (status == VOLLEY_OK)
        return true;
    char message[256];
    (void)snprintf(message, sizeof message, "Volley: %s: %s.", what, volley_status_message(status));
    godot.print_error(message, "", "", 0, false);
    return false;
}

void *value_in(GDExtensionConstVariantPtr of) {
    return found.getters[godot.variant_get_type(of)]((GDExtensionVariantPtr)of);
}

static int64_t call_for_whole(GDExtensionConstVariantPtr on, const string_name *method, arguments given, int count) {
    variant result;
    GDExtensionCallError error;
    godot.variant_call((GDExtensionVariantPtr)on, method, given, count, &result, &error);
    return *(const int64_t *)value_in(&result);
}

size_t length_of(GDExtensionConstVariantPtr packed) {
    return (size_t)call_for_whole(packed, &found.size, NULL, 0);
}

const void *elements_of(GDExtensionConstVariantPtr packed, size_t *count) {
    if (!(*count = length_of(packed)))
        return NULL;
    switch (godot.variant_get_type(packed)) {
    case GDEXTENSION_VARIANT_TYPE_PACKED_INT32_ARRAY:
        return godot.packed_int32_array_operator_index_const(value_in(packed), 0);
    case GDEXTENSION_VARIANT_TYPE_PACKED_FLOAT32_ARRAY:
        return godot.packed_float32_array_operator_index_const(value_in(packed), 0);
    default:
        return godot.packed_vector3_array_operator_index_const(value_in(packed), 0);
    }
}

void *resized(GDExtensionConstVariantPtr packed, size_t count) {
    variant length;
    found.from_whole(&length, &(int64_t){(int64_t)count});
    if (call_for_whole(packed, &found.resize, (const GDExtensionConstVariantPtr[]){&length}, 1) != 0 || !count)
        return NULL;
    switch (godot.variant_get_type(packed)) {
    case GDEXTENSION_VARIANT_TYPE_PACKED_BYTE_ARRAY:
        return godot.packed_byte_array_operator_index(value_in(packed), 0);
    case GDEXTENSION_VARIANT_TYPE_PACKED_INT32_ARRAY:
        return godot.packed_int32_array_operator_index(value_in(packed), 0);
    case GDEXTENSION_VARIANT_TYPE_PACKED_INT64_ARRAY:
        return godot.packed_int64_array_operator_index(value_in(packed), 0);
    case GDEXTENSION_VARIANT_TYPE_PACKED_FLOAT32_ARRAY:
        return godot.packed_float32_array_operator_index(value_in(packed), 0);
    default:
        return godot.packed_vector3_array_operator_index(value_in(packed), 0);
    }
}

// A truth is one byte, which is the lowest on every machine that Godot runs on.
int64_t ask_node(GDExtensionObjectPtr node, getter which) {
    int64_t answer = 0;
    godot.object_method_bind_ptrcall(found.asked[which], node, NULL, &answer);
    return answer;
}

GDExtensionObjectPtr node_in_tree(uint64_t id) {
    GDExtensionObjectPtr node = godot.object_get_instance_from_id(id);
    return node && ask_node(node, IS_INSIDE_TREE) ? node : NULL;
}

transform3d global_transform_of(GDExtensionObjectPtr node) {
    transform3d transform;
    godot.object_method_bind_ptrcall(found.get_global_transform, node, NULL, &transform);
    return transform;
}

uint64_t shape_id_of(GDExtensionObjectPtr node) {
    GDExtensionObjectPtr held = NULL; // A Ref is one pointer
    godot.object_method_bind_ptrcall(found.get_shape, node, NULL, &held);
    uint64_t id = held ? godot.object_get_instance_id(held) : 0;
    godot.ref_set_object(&held, NULL);
    return id;
}

typedef struct group {
    volley_task *task;
    void *context;
} group;

static void run_item(void *items, uint32_t index) {
    const group *self = items;
    self->task((int32_t)index, (int32_t)index + 1, self->context);
}

// An item stands for whichever slice is next, so the caller works too, and the pool's items find what it has left.
static void *run_on_pool(volley_task *task, int32_t count, void *context, void *unused) {
    (void)unused;
    group items = {task, context};
    const void *no_description = NULL; // An empty String
    int64_t id =
        godot.worker_thread_pool_add_native_group_task(found.pool, run_item, &items, count, -1, true, &no_description);
    task(0, count, context);
    godot.object_method_bind_ptrcall(found.wait_for_group, found.pool, (const GDExtensionConstTypePtr[]){&id}, NULL);
    return NULL;
}

volley_workers_desc godot_workers(void) {
    string_name name = name_of("WorkerThreadPool");
    found.pool = godot.global_get_singleton(&name);
    return (volley_workers_desc){.size = sizeof(volley_workers_desc), .enqueue = run_on_pool};
}
