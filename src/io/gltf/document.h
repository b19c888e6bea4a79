// A glTF 2 file, as tinygltf reads it. The code of this folder reports a fault by throwing.
#ifndef VOLLEY_IO_GLTF_DOCUMENT_H
#define VOLLEY_IO_GLTF_DOCUMENT_H

#include "io/support/model.h"
#include <stdexcept>
#include <tiny_gltf.h>

namespace vl_gltf {

// A step of the loader has failed, and left its message there.
struct reported : std::exception {};

template <typename result> result require(result outcome) {
    if (!outcome)
        throw reported();
    return outcome;
}

template <typename item> const item &at(const std::vector<item> &items, int index, const char *kind) {
    if (index < 0 || static_cast<size_t>(index) >= items.size())
        throw std::runtime_error(std::string("it names ") + kind + " " + std::to_string(index) + ", which it lacks");
    return items[static_cast<size_t>(index)];
}

// Null if the object lacks it.
template <typename object> const tinygltf::Value *extension(const object &of, const char *name) {
    auto found = of.extensions.find(name);
    return found != of.extensions.end() && found->second.IsObject() ? &found->second : nullptr;
}

inline int integer(const tinygltf::Value &object, const char *key, int fallback = -1) {
    return object.Has(key) && object.Get(key).IsInt() ? object.Get(key).GetNumberAsInt() : fallback;
}

// tinygltf refuses indices that have no buffer view, as Draco's have. So they are handed to it as this attribute.
constexpr const char *INDICES = "_VOLLEY_INDICES";
constexpr const char *MESHOPT = "EXT_meshopt_compression", *DRACO = "KHR_draco_mesh_compression",
                     *INSTANCING = "EXT_mesh_gpu_instancing";

struct bytes {
    const unsigned char *data;
    size_t size;
};

// An accessor's elements, one after another.
using numbers = std::vector<double>;

struct document {
    tinygltf::Model file;
    size_t material_count = 0;
    std::map<int, std::vector<unsigned char>> unpacked_views;

    // document.cpp. False if the file is of glTF 1.
    bool parse(mesh_model *model, const source *from);

    // accessors.cpp. The elements must have so many `components` each, and with a `count` other than 0 be that many.
    bytes view(int index);
    numbers read(int index, int components, size_t count = 0);
};

// The integers of a normalized accessor become fractions.
void normalize(const tinygltf::Accessor &accessor, numbers &values);

// primitive.cpp: adds a surface in its final shape. `joints` are a skin's matrices, or empty.
void add_primitive(mesh_model *model, document &gltf, const tinygltf::Primitive &primitive,
                   const std::vector<double> &morph_weights, const std::vector<affine> &joints);

} // namespace vl_gltf

#endif
