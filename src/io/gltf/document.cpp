// Hands a file to tinygltf. The JSON is first cut down to what collision uses, so that no image or material can fail a
// file, and put in the forms that tinygltf knows: it would take a property of another form as absent, without a word.
#include "io/gltf/document.h"
#include <climits>
#include <cmath>
#include <deque>
#include <jansson.h>
#include <memory>
#include <string_view>

namespace vl_gltf {
namespace {

using text = std::string_view;

bool is_among(text word, std::initializer_list<text> words) {
    for (text each : words)
        if (word == each)
            return true;
    return false;
}

text text_of(const json_t *value) {
    return json_is_string(value) ? text(json_string_value(value), json_string_length(value)) : text();
}

void set(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) != 0)
        throw std::bad_alloc();
}

struct chunks {
    text json, binary;
};

// A .glb is a header of 12 bytes, and then chunks that each start with their length and type. In version 1 the JSON
// stands at the same place.
chunks split(const source *file) {
    text all(file->data, file->size);
    if (all.substr(0, 4) != "glTF")
        return {all, {}};
    auto word_at = [&](size_t at) {
        uint32_t word = 0;
        if (at + sizeof word > all.size())
            throw std::runtime_error("it is cut short");
        memcpy(&word, all.data() + at, sizeof word);
        return static_cast<size_t>(word);
    };
    auto chunk_at = [&](size_t at) {
        if (word_at(at) + 8 > all.size() - at)
            throw std::runtime_error("it is cut short");
        return all.substr(at + 8, word_at(at));
    };
    chunks found = {chunk_at(12), {}};
    size_t next = 20 + found.json.size();
    if (word_at(4) != 1 && next + 8 <= all.size() && all.substr(next + 4, 3) == "BIN")
        found.binary = chunk_at(next);
    return found;
}

bool uses_extension(json_t *value, const char *name) {
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member)
        if (strcmp(key, name) == 0 || uses_extension(member, name))
            return true;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (uses_extension(json_array_get(value, i), name))
            return true;
    return false;
}

bool is_read(text name) {
    return is_among(name, {MESHOPT, DRACO, INSTANCING, "KHR_mesh_quantization"});
}

// By the registry's names. An unknown extension is of looks too if only materials, images and the like have it.
bool leaves_geometry_alone(const char *name, json_t *geometry, json_t *looks) {
    if (strstr(name, "displace"))
        return false;
    for (const char *part :
         {"_material", "_texture", "_light", "_technique", "_packing_", "_xmp", "_animation_", "_audio", "_metadata",
          "_features", "KHR_node_", "KHR_interactivity", "MSFT_lod", "_outline"})
        if (strstr(name, part))
            return true;
    return uses_extension(looks, name) && !uses_extension(geometry, name);
}

void check_required_extensions(json_t *root, json_t *looks) {
    const json_t *required = json_object_get(root, "extensionsRequired");
    for (size_t i = 0; i < json_array_size(required); i++) {
        const char *name = json_string_value(json_array_get(required, i));
        if (name && !is_read(name) && !leaves_geometry_alone(name, root, looks))
            throw std::runtime_error(std::string("it requires the extension ") + name + ", which is not supported");
    }
}

bool is_index(const json_t *value) {
    return json_is_integer(value) && json_integer_value(value) >= 0;
}

bool has_right_form(text key, const json_t *value) {
    if (is_among(key, {"scene", "mesh", "skin", "buffer", "bufferView", "byteOffset", "byteLength", "byteStride",
                       "count", "inverseBindMatrices", "POSITION", "TRANSLATION", "ROTATION", "SCALE"}))
        return is_index(value);
    if (key == "indices" || key == "mode") // A sparse accessor's are an object, and meshopt's is a word
        return is_index(value) || (key == "mode" ? json_is_string(value) && !isdigit(*json_string_value(value) & 127)
                                                 : json_is_object(value));
    bool of_indices =
             is_among(key, {"children", "joints"}) || (key == "nodes" && !json_is_object(json_array_get(value, 0))),
         of_numbers = is_among(key, {"matrix", "translation", "rotation", "scale", "weights"});
    for (size_t i = 0; (of_indices || of_numbers) && i < json_array_size(value); i++)
        if (!(of_indices ? is_index(json_array_get(value, i)) : json_is_number(json_array_get(value, i))))
            return false;
    return json_is_array(value) || json_is_null(value) ||
           !(of_indices || of_numbers || is_among(key, {"primitives", "targets"}));
}

// The specification lets an integer be written as 3.0. Null if the value is not one.
json_t *as_integer(const json_t *value) {
    double number = json_real_value(value);
    if (!json_is_real(value) || number != std::floor(number) || std::fabs(number) > INT_MAX)
        return nullptr;
    json_t *whole = json_integer(static_cast<json_int_t>(number));
    return whole ? whole : throw std::bad_alloc();
}

void tidy(json_t *value, bool holds_extensions) {
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (json_t *whole = as_integer(json_array_get(value, i)))
            (void)json_array_set_new(value, i, whole);
        tidy(json_array_get(value, i), false);
    }
    const char *key;
    json_t *member;
    void *next;
    json_object_foreach_safe(value, next, key, member) {
        if (text(key) == "extras" || (holds_extensions && !is_read(key))) {
            (void)json_object_del(value, key);
            continue;
        }
        if (json_t *whole = as_integer(member))
            set(value, key, member = whole);
        tidy(member, text(key) == "extensions");
        if (!has_right_form(key, member))
            throw std::runtime_error(std::string("a \"") + key + "\" has a value that glTF does not allow");
    }
}

void move_indices(const json_t *meshes) {
    for (size_t i = 0; i < json_array_size(meshes); i++) {
        const json_t *primitives = json_object_get(json_array_get(meshes, i), "primitives");
        for (size_t j = 0; j < json_array_size(primitives); j++) {
            json_t *primitive = json_array_get(primitives, j), *attributes = json_object_get(primitive, "attributes"),
                   *indices = json_object_get(primitive, "indices");
            if (!json_is_object(attributes) || (indices && !is_index(indices)))
                throw std::runtime_error("a primitive of mesh " + std::to_string(i) +
                                         " lacks proper attributes or indices");
            if (indices)
                set(attributes, INDICES, json_incref(indices));
            (void)json_object_del(primitive, "indices");
        }
    }
}

// tinygltf wants each buffer to be exactly as long as stated, where the specification lets it be longer.
struct external_buffers {
    loader *reading;
    std::deque<size_t> lengths; // Of those not yet read
};

bool read_external(std::vector<unsigned char> *to, std::string *, const std::string &path, void *context) {
    auto *self = static_cast<external_buffers *>(context);
    source file;
    require(!self->lengths.empty() && vl_io_read_file(self->reading, path.c_str(), &file));
    std::unique_ptr<source, void (*)(source *)> closer(&file, vl_io_close);
    require(
        file.size >= self->lengths.front() ||
        vl_io_fail(self->reading, path.c_str(), "it is cut short: it should have %zu bytes", self->lengths.front()));
    to->assign(file.data, file.data + self->lengths.front());
    self->lengths.pop_front();
    return true;
}

// A buffer with no bytes of its own gets a stand-in. Returns whether this one is of that kind.
bool prepare_buffer(json_t *buffer, external_buffers &external) {
    const std::string embedded = "data:application/octet-stream;base64,";
    const json_t *meshopt = json_object_get(json_object_get(buffer, "extensions"), MESHOPT);
    text given = text_of(json_object_get(buffer, "uri"));
    size_t length = static_cast<size_t>(json_integer_value(json_object_get(buffer, "byteLength")));
    bool stands_in = given.empty() || !length || json_is_true(json_object_get(meshopt, "fallback"));
    std::string uri;
    if (stands_in || given.substr(0, 5) == "data:") {
        text digits = stands_in ? "AAAA" : given.substr(given.find(',') + 1);
        uri = embedded + std::string(digits);
        length = (digits.find_last_not_of('=') + 1) * 3 / 4;
    } else {
        // tinygltf would read a plus as a space.
        for (char c : given)
            uri += c == '+' ? "%2B" : std::string(1, c == '\\' ? '/' : c);
        external.lengths.push_back(length);
    }
    if (!json_is_object(buffer))
        throw std::runtime_error("a buffer is not a JSON object");
    set(buffer, "uri", json_stringn_nocheck(uri.data(), uri.size()));
    set(buffer, "byteLength", json_integer(static_cast<json_int_t>(length)));
    return stands_in;
}

using owned_json = std::unique_ptr<json_t, void (*)(json_t *)>;

// Takes out what has no bearing on geometry.
owned_json take_looks(json_t *root) {
    owned_json looks(json_object(), json_decref);
    for (const char *key : {"materials", "textures", "images", "samplers", "cameras", "animations", "extensions"}) {
        if (json_t *member = json_object_get(root, key))
            set(looks.get(), key, json_incref(member));
        (void)json_object_del(root, key);
    }
    return looks;
}

} // namespace

bool document::parse(mesh_model *model, const source *from) {
    chunks parts = split(from);
    owned_json root(require(vl_io_parse_json(model->loader, model->file, parts.json.data(), parts.json.size(),
                                             JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL)),
                    json_decref);
    const json_t *asset = json_object_get(root.get(), "asset");
    text version = text_of(json_object_get(asset, "version")), least = text_of(json_object_get(asset, "minVersion"));
    if (version.substr(0, 1) != "2" && json_is_object(json_object_get(root.get(), "meshes")))
        return false;
    if (!version.empty() && (version.substr(0, 1) != "2" || least > "2.0"))
        throw std::runtime_error("it needs glTF " + std::string(least > version ? least : version) +
                                 ", and 2.0 is the latest that is read");
    owned_json looks = take_looks(root.get());
    material_count = json_array_size(json_object_get(looks.get(), "materials"));
    // What stands in the file's own list of extensions could be of any kind.
    (void)json_object_del(looks.get(), "extensions");
    check_required_extensions(root.get(), looks.get());
    tidy(root.get(), false);
    move_indices(json_object_get(root.get(), "meshes"));
    external_buffers external = {model->loader, {}};
    const json_t *buffers = json_object_get(root.get(), "buffers");
    bool first_is_chunk = !json_object_get(json_array_get(buffers, 0), "uri");
    std::vector<bool> stands_in;
    for (size_t i = 0; i < json_array_size(buffers); i++)
        stands_in.push_back(prepare_buffer(json_array_get(buffers, i), external));

    std::unique_ptr<char, void (*)(void *)> plain(json_dumps(root.get(), JSON_COMPACT), free);
    if (!plain)
        throw std::bad_alloc();
    root.reset();
    tinygltf::TinyGLTF reader;
    reader.SetFsCallbacks({[](const std::string &, void *) { return true; },
                           [](const std::string &path, void *) { return path; }, read_external, nullptr, &external});
    std::string error, warning;
    text name = from->name;
    if (!reader.LoadASCIIFromString(&file, &error, &warning, plain.get(), static_cast<unsigned>(strlen(plain.get())),
                                    std::string(name.substr(0, name.rfind('/') + 1)), tinygltf::NO_REQUIRE)) {
        if (error == std::bad_alloc().what())
            throw std::bad_alloc();
        throw std::runtime_error(error.substr(0, std::min<size_t>(error.find('\n'), 100)));
    }
    for (size_t i = 0; i < file.buffers.size(); i++)
        if (stands_in.at(i))
            file.buffers[i].data.assign(parts.binary.begin(),
                                        i == 0 && first_is_chunk ? parts.binary.end() : parts.binary.begin());
    return true;
}

} // namespace vl_gltf
