// The default scene of a glTF file. Each primitive of each node's mesh, and of each of its instances, is one use of a
// surface. Nodes share surfaces if they have the same mesh, skin and morph weights.
#include "io/gltf/document.h"
#include <algorithm>
#include <tuple>

namespace vl_gltf {
namespace {

// glTF keeps a matrix by columns.
affine from_matrix(const double *columns) {
    affine map;
    for (int i = 0; i < 12; i++)
        map.rows[i / 4][i % 4] = columns[i % 4 * 4 + i / 4];
    return map;
}

// Element `index` of each list that is not empty.
affine from_parts(const numbers &translations, const numbers &rotations, const numbers &scales, size_t index) {
    auto part = [&](const numbers &all, size_t width, size_t which, float fallback) {
        return all.empty() ? fallback : static_cast<float>(all[index * width + which]);
    };
    volley_object_desc pose = {};
    pose.position = {part(translations, 3, 0, 0), part(translations, 3, 1, 0), part(translations, 3, 2, 0)};
    pose.rotation = {part(rotations, 4, 0, 0), part(rotations, 4, 1, 0), part(rotations, 4, 2, 0),
                     part(rotations, 4, 3, 1)};
    pose.scale = {part(scales, 3, 0, 1), part(scales, 3, 1, 1), part(scales, 3, 2, 1)};
    // Some exporters write all zeros for no rotation.
    if (pose.rotation.x == 0 && pose.rotation.y == 0 && pose.rotation.z == 0)
        pose.rotation.w = 1;
    return vl_io_affine_of(&pose);
}

affine own_place(const tinygltf::Node &node, size_t index) {
    auto fits = [](const numbers &values, size_t count) { return values.empty() || values.size() == count; };
    if (!fits(node.matrix, 16) || !fits(node.translation, 3) || !fits(node.rotation, 4) || !fits(node.scale, 3))
        throw std::runtime_error("the transform of node " + std::to_string(index) + " has too few or too many numbers");
    return node.matrix.empty() ? from_parts(node.translation, node.rotation, node.scale, 0)
                               : from_matrix(node.matrix.data());
}

class scene_reader {
    mesh_model *model;
    document &gltf;
    const std::vector<tinygltf::Node> &nodes;
    std::vector<int> roots;
    std::vector<affine> places; // Of every node, since a joint may lie outside the scene
    std::vector<size_t> ranks;  // The order in which the scene reaches each node, from 1
    size_t reached = 0;
    std::map<std::tuple<int, int, std::vector<double>>, size_t> first_surfaces;

    // With one parent each, the nodes cannot multiply, and those in a loop are never reached from a root.
    void place_nodes() {
        std::vector<bool> has_parent(nodes.size());
        for (size_t parent = 0; parent < nodes.size(); parent++)
            for (int child : nodes[parent].children) {
                if (static_cast<size_t>(child) >= nodes.size() || has_parent[static_cast<size_t>(child)])
                    throw std::runtime_error("a child of node " + std::to_string(parent) +
                                             " is missing, or has another parent");
                has_parent[static_cast<size_t>(child)] = true;
            }
        std::vector<std::pair<size_t, size_t>> open; // Node and depth
        for (size_t node = 0; node < nodes.size(); node++) {
            places.push_back(own_place(nodes[node], node));
            if (!has_parent[node]) {
                roots.push_back(static_cast<int>(node));
                open.emplace_back(node, 0);
            }
        }
        for (size_t next = 0; next < open.size(); next++) {
            auto [node, depth] = open[next];
            require(depth <= MAX_NESTING || vl_model_nested_too_deeply(model));
            for (int each : nodes[node].children) {
                auto child = static_cast<size_t>(each);
                places[child] = vl_io_product(&places[node], &places[child]);
                open.emplace_back(child, depth + 1);
            }
        }
        if (open.size() < nodes.size())
            throw std::runtime_error("a node is among its own descendants");
    }

    std::vector<affine> joint_matrices(const tinygltf::Skin &skin) {
        numbers inverse_binds = skin.inverseBindMatrices < 0 ? numbers() : gltf.read(skin.inverseBindMatrices, 16);
        if (skin.inverseBindMatrices >= 0 && inverse_binds.size() < 16 * skin.joints.size())
            throw std::runtime_error("a skin has fewer matrices than joints");
        std::vector<affine> joints;
        for (size_t i = 0; i < skin.joints.size(); i++) {
            affine unbind = inverse_binds.empty() ? vl_io_shift({0, 0, 0}) : from_matrix(&inverse_binds[16 * i]);
            joints.push_back(vl_io_product(&at(places, skin.joints[i], "node"), &unbind));
        }
        return joints;
    }

    // One, with no transform, for a node that is not instanced.
    std::vector<affine> instances(const tinygltf::Node &node) {
        const tinygltf::Value *instancing = extension(node, INSTANCING);
        size_t count = 0;
        auto read = [&](const char *name, int width) {
            int accessor =
                instancing && instancing->Has("attributes") ? integer(instancing->Get("attributes"), name) : -1;
            numbers values = accessor < 0 ? numbers() : gltf.read(accessor, width, count);
            count = std::max(count, values.size() / static_cast<size_t>(width));
            return values;
        };
        numbers translations = read("TRANSLATION", 3), rotations = read("ROTATION", 4), scales = read("SCALE", 3);
        std::vector<affine> all;
        for (size_t i = 0; i < std::max<size_t>(count, 1); i++)
            all.push_back(from_parts(translations, rotations, scales, i));
        return all;
    }

    void use_mesh(size_t index) {
        const tinygltf::Node &node = nodes[index];
        const tinygltf::Mesh &mesh = at(gltf.file.meshes, node.mesh, "mesh");
        const std::vector<double> &weights = node.weights.empty() ? mesh.weights : node.weights;
        auto [found, is_new] = first_surfaces.try_emplace({node.mesh, node.skin, weights}, model->surfaces.count);
        std::vector<affine> joints;
        if (is_new && node.skin >= 0)
            joints = joint_matrices(at(gltf.file.skins, node.skin, "skin"));
        for (size_t i = 0; is_new && i < mesh.primitives.size(); i++)
            add_primitive(model, gltf, mesh.primitives[i], weights, joints);
        uint64_t order = uint64_t{ranks[index]} * VOLLEY_MAX_OBJECTS;
        for (const affine &instance : instances(node)) {
            affine place = vl_io_product(&places[index], &instance);
            for (size_t i = 0; i < mesh.primitives.size(); i++) {
                // A skinned primitive stands where its joints put it, wherever its node is.
                bool skinned = node.skin >= 0 && mesh.primitives[i].attributes.count("JOINTS_0");
                require(vl_model_use(model, found->second + i, order, {node.name.data(), node.name.size(), false},
                                     skinned ? &instance : &place));
            }
            order++;
        }
    }

    // Meshes are numbered as their nodes are left, and nodes as they are entered. That fixes the objects' indices.
    void visit(int node) {
        const tinygltf::Node &each = at(nodes, node, "node");
        auto index = static_cast<size_t>(node);
        if (ranks[index])
            return;
        ranks[index] = ++reached;
        for (int child : each.children)
            visit(child);
        if (each.mesh >= 0)
            use_mesh(index);
    }

  public:
    scene_reader(mesh_model *to, document &from) : model(to), gltf(from), nodes(from.file.nodes), ranks(nodes.size()) {}

    // A file that names no default scene gives its first, and one with no scenes gives all its nodes.
    void read() {
        place_nodes();
        const std::vector<tinygltf::Scene> &scenes = gltf.file.scenes;
        for (int node : scenes.empty() ? roots : at(scenes, std::max(gltf.file.defaultScene, 0), "scene").nodes)
            visit(node);
    }
};

} // namespace
} // namespace vl_gltf

bool vl_model_read_gltf(mesh_model *self, const source *file) {
    try {
        vl_gltf::document gltf;
        if (!gltf.parse(self, file))
            return vl_model_read_gltf_1(self, file);
        vl_gltf::scene_reader(self, gltf).read();
        return true;
    } catch (const std::bad_alloc &) {
        return vl_io_out_of_memory(self->loader, self->file);
    } catch (const std::exception &fault) {
        // After `reported`, the loader keeps the message that it has.
        return vl_io_fail(self->loader, self->file, "%s", fault.what());
    }
}
