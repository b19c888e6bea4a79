// The numbers of a glTF file: buffer views, which meshoptimizer unpacks if they are compressed, and accessors.
#include "io/gltf/document.h"
#include <algorithm>
#include <meshoptimizer.h>

namespace vl_gltf {
namespace {

bytes part_of(bytes whole, size_t offset, size_t length, const std::string &user) {
    if (offset > whole.size || length > whole.size - offset)
        throw std::runtime_error("it is cut short: " + user + " reaches past the end of its data");
    return {whole.data + offset, length};
}

bytes buffer(const tinygltf::Model &file, int index) {
    const std::vector<unsigned char> &data = at(file.buffers, index, "buffer").data;
    return {data.data(), data.size()};
}

std::string word(const tinygltf::Value &object, const char *key, const char *fallback) {
    return object.Has(key) && object.Get(key).IsString() ? object.Get(key).Get<std::string>() : fallback;
}

// meshoptimizer asserts what the extension demands of strides and counts, so that is checked first.
std::vector<unsigned char> unpack(const tinygltf::Model &file, const tinygltf::Value &packing,
                                  const std::string &user) {
    auto number = [&](const char *key) { return static_cast<size_t>(integer(packing, key, 0)); };
    bytes packed = part_of(buffer(file, integer(packing, "buffer")), number("byteOffset"), number("byteLength"), user);
    size_t count = number("count"), stride = number("byteStride");
    std::string mode = word(packing, "mode", ""), filter = word(packing, "filter", "NONE");
    bool allowed = mode == "ATTRIBUTES"
                       ? stride && stride % 4 == 0 && stride <= 256 &&
                             (filter == "NONE" || filter == "EXPONENTIAL" || (filter == "QUATERNION" && stride == 8) ||
                              (filter == "OCTAHEDRAL" && stride <= 8))
                       : (mode == "INDICES" || (mode == "TRIANGLES" && count % 3 == 0)) &&
                             (stride == 2 || stride == 4) && filter == "NONE";
    // No mode packs better than 64 to 1.
    if (!allowed || !count || count / 64 > packed.size / stride + 1)
        throw std::runtime_error(user + " is compressed in a way that " + MESHOPT + " does not allow");
    std::vector<unsigned char> plain(count * stride);
    auto decode = mode == "ATTRIBUTES" ? meshopt_decodeVertexBuffer
                  : mode == "TRIANGLES"
                      ? static_cast<decltype(&meshopt_decodeVertexBuffer)>(meshopt_decodeIndexBuffer)
                      : static_cast<decltype(&meshopt_decodeVertexBuffer)>(meshopt_decodeIndexSequence);
    if (decode(plain.data(), count, stride, packed.data, packed.size) != 0)
        throw std::runtime_error(user + " cannot be unpacked: its meshopt data is damaged or of a later version");
    if (filter != "NONE")
        (filter == "OCTAHEDRAL"   ? meshopt_decodeFilterOct
         : filter == "QUATERNION" ? meshopt_decodeFilterQuat
                                  : meshopt_decodeFilterExp)(plain.data(), count, stride);
    return plain;
}

struct component {
    int type;
    size_t size;
    double largest; // What 1 is stored as, if it is normalized
    double (*read)(const unsigned char *);
};

template <typename stored> constexpr component component_for(int type, double largest) {
    return {type, sizeof(stored), largest, [](const unsigned char *from) {
                stored value;
                memcpy(&value, from, sizeof value);
                return static_cast<double>(value);
            }};
}

const component &component_of(int type) {
    static constexpr component all[] = {component_for<int8_t>(TINYGLTF_COMPONENT_TYPE_BYTE, INT8_MAX),
                                        component_for<uint8_t>(TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE, UINT8_MAX),
                                        component_for<int16_t>(TINYGLTF_COMPONENT_TYPE_SHORT, INT16_MAX),
                                        component_for<uint16_t>(TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT, UINT16_MAX),
                                        component_for<uint32_t>(TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT, UINT32_MAX),
                                        component_for<float>(TINYGLTF_COMPONENT_TYPE_FLOAT, 0)};
    for (const component &each : all)
        if (each.type == type)
            return each;
    throw std::runtime_error("it has the component type " + std::to_string(type) + ", which glTF does not allow");
}

// A stride of 0 means that the elements are packed.
numbers read_elements(bytes from, size_t offset, size_t stride, int type, size_t width, size_t count,
                      const std::string &user) {
    const component &each = component_of(type);
    stride = stride ? stride : width * each.size;
    bytes used = part_of(from, offset, count ? (count - 1) * stride + width * each.size : 0, user);
    numbers values(count * width);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < width; j++)
            values[i * width + j] = each.read(used.data + i * stride + j * each.size);
    return values;
}

// How many elements an accessor with no data of its own may state. Each needs some data to be of any use.
size_t most_zeros(const tinygltf::Model &file) {
    size_t count = 65536;
    for (const tinygltf::Buffer &each : file.buffers)
        count += each.data.size();
    return count;
}

} // namespace

bytes document::view(int index) {
    const tinygltf::BufferView &stated = at(file.bufferViews, index, "buffer view");
    std::string user = "buffer view " + std::to_string(index);
    const tinygltf::Value *packing = extension(stated, MESHOPT);
    if (!packing)
        return part_of(buffer(file, stated.buffer), stated.byteOffset, stated.byteLength, user);
    std::vector<unsigned char> &plain = unpacked_views[index];
    if (plain.empty())
        plain = unpack(file, *packing, user);
    return {plain.data(), plain.size()};
}

void normalize(const tinygltf::Accessor &accessor, numbers &values) {
    double largest = component_of(accessor.componentType).largest;
    for (size_t i = 0; accessor.normalized && largest > 0 && i < values.size(); i++)
        values[i] = std::max(values[i] / largest, -1.0);
}

numbers document::read(int index, int components, size_t count) {
    const tinygltf::Accessor &accessor = at(file.accessors, index, "accessor");
    std::string user = "accessor " + std::to_string(index);
    auto width = static_cast<size_t>(components);
    if (tinygltf::GetNumComponentsInType(static_cast<uint32_t>(accessor.type)) != components ||
        (count && accessor.count != count) || (!count && accessor.bufferView < 0 && accessor.count > most_zeros(file)))
        throw std::runtime_error(user + " has the wrong type or count for its use");
    numbers values = accessor.bufferView < 0
                         ? numbers(accessor.count * width)
                         : read_elements(view(accessor.bufferView), accessor.byteOffset,
                                         at(file.bufferViews, accessor.bufferView, "buffer view").byteStride,
                                         accessor.componentType, width, accessor.count, user);
    if (const auto &sparse = accessor.sparse; sparse.isSparse) {
        auto changed = static_cast<size_t>(sparse.count);
        numbers places = read_elements(view(sparse.indices.bufferView), static_cast<size_t>(sparse.indices.byteOffset),
                                       0, sparse.indices.componentType, 1, changed, user),
                changes = read_elements(view(sparse.values.bufferView), static_cast<size_t>(sparse.values.byteOffset),
                                        0, accessor.componentType, width, changed, user);
        for (size_t i = 0; i < changed; i++) {
            if (!(places[i] >= 0 && places[i] < static_cast<double>(accessor.count)))
                throw std::runtime_error(user + " changes an element that it lacks");
            std::copy_n(&changes[i * width], width, &values[static_cast<size_t>(places[i]) * width]);
        }
    }
    normalize(accessor, values);
    return values;
}

} // namespace vl_gltf
