// A glTF primitive's triangles: unpacked by Draco if they are compressed, then morphed, then skinned.
#include "io/gltf/document.h"
#include <draco/compression/decode.h>

namespace vl_gltf {
namespace {

int find(const std::map<std::string, int> &attributes, const std::string &name) {
    auto found = attributes.find(name);
    return found == attributes.end() ? -1 : found->second;
}

// A primitive's attributes and indices, wherever they are kept.
class vertex_data {
    document &gltf;
    const tinygltf::Primitive &primitive;
    const tinygltf::Value *packing;
    std::unique_ptr<draco::Mesh> unpacked;

  public:
    vertex_data(document &file, const tinygltf::Primitive &of)
        : gltf(file), primitive(of), packing(extension(of, DRACO)) {
        if (!packing)
            return;
        bytes packed = gltf.view(integer(*packing, "bufferView"));
        draco::DecoderBuffer buffer;
        buffer.Init(reinterpret_cast<const char *>(packed.data), packed.size);
        auto result = draco::Decoder().DecodeMeshFromBuffer(&buffer);
        if (!result.ok())
            throw std::runtime_error("a primitive's Draco data cannot be unpacked: " +
                                     result.status().error_msg_string());
        unpacked = std::move(result).value();
    }

    bool has(const std::string &name) const {
        return find(primitive.attributes, name) >= 0;
    }

    numbers attribute(const std::string &name, int width, size_t count) {
        int accessor = find(primitive.attributes, name),
            id = packing && packing->Has("attributes") ? integer(packing->Get("attributes"), name.c_str()) : -1;
        if (id < 0)
            return gltf.read(accessor, width, unpacked ? unpacked->num_points() : count);
        int place = unpacked->GetAttributeIdByUniqueId(static_cast<uint32_t>(id));
        draco::PointAttribute *stored = place < 0 ? nullptr : unpacked->attribute(place);
        if (!stored || stored->num_components() != width)
            throw std::runtime_error("a primitive's Draco data lacks its " + name);
        // The accessor says whether it is normalized, and encoders do not all repeat that.
        stored->set_normalized(false);
        numbers values(static_cast<size_t>(width) * unpacked->num_points());
        for (uint32_t i = 0; i < unpacked->num_points(); i++) {
            draco::AttributeValueIndex value = stored->mapped_index(draco::PointIndex(i));
            if (value.value() >= stored->size() ||
                !stored->ConvertValue(value, static_cast<int8_t>(width), &values[i * static_cast<size_t>(width)]))
                throw std::runtime_error("a primitive's Draco data has a damaged " + name);
        }
        normalize(at(gltf.file.accessors, accessor, "accessor"), values);
        return values;
    }

    // Three indices to a triangle.
    std::vector<uint32_t> triangles(size_t vertex_count) {
        std::vector<uint32_t> order, corners;
        for (uint32_t i = 0; unpacked && i < 3 * static_cast<size_t>(unpacked->num_faces()); i++)
            order.push_back(unpacked->face(draco::FaceIndex(i / 3))[i % 3].value());
        if (!unpacked && has(INDICES))
            for (double index : gltf.read(find(primitive.attributes, INDICES), 1))
                order.push_back(index >= 0 && index < UINT32_MAX ? static_cast<uint32_t>(index) : UINT32_MAX);
        for (uint32_t i = 0; !unpacked && !has(INDICES) && i < vertex_count; i++)
            order.push_back(i);
        if (unpacked || primitive.mode == TINYGLTF_MODE_TRIANGLES)
            return order;
        for (size_t i = 0; i + 2 < order.size(); i++)
            if (primitive.mode == TINYGLTF_MODE_TRIANGLE_FAN)
                corners.insert(corners.end(), {order[0], order[i + 1], order[i + 2]});
            else // Every other triangle of a strip runs the other way round
                corners.insert(corners.end(), {order[i + i % 2], order[i + 1 - i % 2], order[i + 2]});
        return corners;
    }
};

void morph(document &gltf, const tinygltf::Primitive &primitive, const std::vector<double> &weights,
           numbers &positions) {
    for (size_t target = 0; target < weights.size() && target < primitive.targets.size(); target++) {
        int accessor = find(primitive.targets[target], "POSITION");
        if (accessor < 0 || weights[target] == 0)
            continue;
        numbers shifts = gltf.read(accessor, 3, positions.size() / 3);
        for (size_t i = 0; i < positions.size(); i++)
            positions[i] += weights[target] * shifts[i];
    }
}

// Linear blend skinning. The weights should sum to 1, and are divided by their sum since rounded ones do not.
void skin(vertex_data &data, const std::vector<affine> &joints, numbers &positions) {
    size_t count = positions.size() / 3;
    numbers blended(positions.size()), totals(count);
    for (int set = 0; data.has("JOINTS_" + std::to_string(set)); set++) {
        numbers names = data.attribute("JOINTS_" + std::to_string(set), 4, count),
                weights = data.attribute("WEIGHTS_" + std::to_string(set), 4, count);
        for (size_t i = 0; i < 4 * count; i++) {
            if (weights[i] == 0)
                continue;
            if (!(names[i] >= 0 && names[i] < static_cast<double>(joints.size())))
                throw std::runtime_error("a vertex names a joint that its skin lacks");
            const double *from = &positions[i / 4 * 3];
            for (size_t axis = 0; axis < 3; axis++) {
                const double *row = joints[static_cast<size_t>(names[i])].rows[axis];
                blended[i / 4 * 3 + axis] +=
                    weights[i] * (row[0] * from[0] + row[1] * from[1] + row[2] * from[2] + row[3]);
            }
            totals[i / 4] += weights[i];
        }
    }
    for (size_t i = 0; i < positions.size(); i++)
        positions[i] = totals[i / 3] != 0 ? blended[i] / totals[i / 3] : positions[i];
}

} // namespace

void add_primitive(mesh_model *model, document &gltf, const tinygltf::Primitive &primitive,
                   const std::vector<double> &morph_weights, const std::vector<affine> &joints) {
    size_t material = primitive.material < 0 ? gltf.material_count : static_cast<size_t>(primitive.material);
    surface *to = require(vl_model_add_surface(model, static_cast<uint32_t>(material)));
    int stated = find(primitive.attributes, "POSITION");
    if (primitive.mode > TINYGLTF_MODE_TRIANGLE_FAN)
        throw std::runtime_error("a primitive has the mode " + std::to_string(primitive.mode) +
                                 ", which glTF does not allow");
    if (stated < 0)
        return;
    if (primitive.mode < TINYGLTF_MODE_TRIANGLES) {
        int indices = find(primitive.attributes, INDICES);
        to->skipped = at(gltf.file.accessors, indices < 0 ? stated : indices, "accessor").count /
                      (primitive.mode == TINYGLTF_MODE_LINE ? 2 : 1);
        return;
    }
    vertex_data data(gltf, primitive);
    numbers positions = data.attribute("POSITION", 3, 0);
    if (positions.empty())
        return;
    morph(gltf, primitive, morph_weights, positions);
    if (!joints.empty())
        skin(data, joints, positions);
    std::vector<float> rounded(positions.begin(), positions.end());
    list points = {rounded.data(), rounded.size() / 3, 0};
    std::vector<uint32_t> corners = data.triangles(points.count);
    for (size_t i = 0; i < corners.size(); i += 3)
        require(vl_model_add_face(model, to, &points, &corners[i], std::min<size_t>(3, corners.size() - i)));
}

} // namespace vl_gltf
