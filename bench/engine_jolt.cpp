// Jolt. Traces go straight to the level's shape, past the broad phase, which is its fastest way. It is tuned for
// metres.
#include "engine.h"

#include <Jolt/Jolt.h>

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Character/CharacterVirtual.h>
#include <Jolt/Physics/Collision/CastResult.h>
#include <Jolt/Physics/Collision/CollisionCollectorImpl.h>
#include <Jolt/Physics/Collision/CollisionDispatch.h>
#include <Jolt/Physics/Collision/RayCast.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/CapsuleShape.h>
#include <Jolt/Physics/Collision/Shape/MeshShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/Physics/Collision/ShapeCast.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/RegisterTypes.h>
#include <memory>
#include <vector>

namespace {

// A mode is the most triangles in a leaf, and perhaps the bit for sweeps of shrunken shapes.
enum { LEAF_BITS = 15, SHRUNKEN = 16 };

// Its tree only ever widens between steps of the simulation, so it is rebuilt this often.
constexpr uint32_t FRAMES_PER_REBUILD = 8;

JPH::Vec3 scaled(volley_vec3 v, float metres) {
    return JPH::Vec3(v.x, v.y, v.z) * metres;
}
JPH::Quat rotation_of(const pose &at) {
    return {at.rotation.x, at.rotation.y, at.rotation.z, at.rotation.w};
}

struct OneLayer final : JPH::BroadPhaseLayerInterface {
    JPH::uint GetNumBroadPhaseLayers() const override {
        return 1;
    }
    JPH::BroadPhaseLayer GetBroadPhaseLayer(JPH::ObjectLayer /*layer*/) const override {
        return JPH::BroadPhaseLayer(0);
    }
#if defined(JPH_EXTERNAL_PROFILE) || defined(JPH_PROFILE_ENABLED)
    const char *GetBroadPhaseLayerName(JPH::BroadPhaseLayer /*layer*/) const override {
        return "all";
    }
#endif
};

struct State {
    const workload *work = nullptr;
    uint32_t threads = 1;
    float metres = 1; // In one of the level's units
    JPH::RefConst<JPH::Shape> level, mover;
    JPH::ShapeCastSettings cast_settings;
    OneLayer layer;
    JPH::ObjectVsBroadPhaseLayerFilter layer_filter;
    JPH::ObjectLayerPairFilter pair_filter;
    std::unique_ptr<JPH::PhysicsSystem> system;
    std::vector<JPH::BodyID> bodies;
    std::vector<placed_box> boxes; // By body index
    std::vector<JPH::Ref<JPH::CharacterVirtual>> walkers;
    std::vector<uint32_t> neighbours;
    std::vector<answer> answers;
    const segment *segments = nullptr;
};

JPH::RefConst<JPH::Shape> build_level(const level &level, float metres, int leaf_size) {
    JPH::TriangleList triangles;
    for (const volley_vec3 *c = level.corners; c < level.corners + 3 * level.triangle_count; c += 3)
        triangles.push_back(JPH::Triangle(scaled(c[0], metres), scaled(c[1], metres), scaled(c[2], metres)));
    JPH::MeshShapeSettings mesh(triangles);
    mesh.mMaxTrianglesPerLeaf = static_cast<JPH::uint>(leaf_size);
    return mesh.Create().Get();
}

JPH::RefConst<JPH::Shape> build_mover(const workload_spec &spec, float metres) {
    if (spec.radius == 0)
        return new JPH::BoxShape(scaled(spec.half_extents, metres), 0);
    if (spec.half_extents.z == 0)
        return new JPH::SphereShape(spec.radius * metres);
    return new JPH::CapsuleShape(spec.half_extents.z * metres, spec.radius * metres);
}

void add_boxes(State &self) {
    const workload &work = *self.work;
    self.system = std::make_unique<JPH::PhysicsSystem>();
    self.system->Init(work.spec.box_count, 0, 1024, 1024, self.layer, self.layer_filter, self.pair_filter);
    JPH::BodyInterface &bodies = self.system->GetBodyInterfaceNoLock();
    for (uint32_t i = 0; i < work.spec.box_count; i++) {
        JPH::BodyCreationSettings box(new JPH::BoxShape(scaled(work.sizes[i], self.metres), 0),
                                      scaled(work.poses[i].position, self.metres), rotation_of(work.poses[i]),
                                      JPH::EMotionType::Static, 0);
        self.bodies.push_back(bodies.CreateBody(box)->GetID());
        self.boxes.push_back(place_box(work.poses[i], work.sizes[i]));
    }
    std::vector<JPH::BodyID> shuffled = self.bodies;
    int count = static_cast<int>(shuffled.size());
    bodies.AddBodiesFinalize(shuffled.data(), count, bodies.AddBodiesPrepare(shuffled.data(), count),
                             JPH::EActivation::DontActivate);
    self.system->OptimizeBroadPhase();
}

// A character can only be tested against a whole system, so the level becomes its one body.
void add_level(State &self) {
    self.system = std::make_unique<JPH::PhysicsSystem>();
    self.system->Init(1, 0, 1024, 1024, self.layer, self.layer_filter, self.pair_filter);
    self.system->GetBodyInterfaceNoLock().CreateAndAddBody(
        JPH::BodyCreationSettings(self.level, JPH::Vec3::sZero(), JPH::Quat::sIdentity(), JPH::EMotionType::Static, 0),
        JPH::EActivation::DontActivate);
    self.system->OptimizeBroadPhase();
}

// Its padding, contact distance and iterations are its defaults, which are tuned for people in metres.
void place_walkers(State &self) {
    JPH::CharacterVirtualSettings settings;
    settings.mShape = self.mover;
    settings.mUp = JPH::Vec3::sAxisZ();
    settings.mMaxSlopeAngle = JPH::DegreesToRadians(45);
    settings.mSupportingVolume = JPH::Plane(JPH::Vec3::sAxisY(), self.work->spec.half_extents.z * self.metres);
    JPH::Quat upright = JPH::Quat::sRotation(JPH::Vec3::sAxisX(), JPH::DegreesToRadians(90));
    self.walkers.clear();
    for (uint32_t i = 0; i < self.work->spec.request_count; i++)
        self.walkers.emplace_back(new JPH::CharacterVirtual(
            &settings, scaled(self.work->segments[i].start, self.metres), upright, self.system.get()));
}

answer walk(State &self, uint32_t index, JPH::Vec3 stride, JPH::TempAllocator &scratch) {
    constexpr float TICK = 1.0F / 60;
    const float unit = self.work->level->unit * self.metres;
    const JPH::Vec3 gravity(0, 0, -WALK_GRAVITY * unit / (TICK * TICK));
    JPH::CharacterVirtual &walker = *self.walkers[index];
    JPH::CharacterVirtual::ExtendedUpdateSettings stairs;
    stairs.mWalkStairsStepUp = JPH::Vec3(0, 0, WALK_STEP_HEIGHT * unit);
    stairs.mStickToFloorStepDown = -stairs.mWalkStairsStepUp;
    float falling = walker.GetGroundState() == JPH::CharacterVirtual::EGroundState::OnGround
                        ? 0
                        : walker.GetLinearVelocity().GetZ();
    walker.SetLinearVelocity(JPH::Vec3(stride.GetX() / TICK, stride.GetY() / TICK, falling) + gravity * TICK);
    walker.ExtendedUpdate(TICK, gravity, stairs, {}, {}, {}, {}, scratch);
    return {walker.GetGroundState() == JPH::CharacterVirtual::EGroundState::OnGround, 1};
}

void *create(int mode, const workload *work, const settings *settings) {
    // Its rays are far behind Embree's, so it is not given the bodies that would have to be written around them.
    if (work->spec.job == REPLAY || has_trait(work, TRAIT_BODIES | TRAIT_UPDATE) ||
        (work->spec.job == MOVES && work->spec.box_count))
        return nullptr;
    // On a level of millions of triangles it is far behind Embree, and slow to build.
    if (((mode & SHRUNKEN) && (work->spec.job != SWEEPS || work->spec.radius == 0)) ||
        work->level->triangle_count > 1000000)
        return nullptr;
    // A search for neighbours never meets the level, so one leaf size serves.
    if (work->spec.job == NEIGHBOURS && mode != 8)
        return nullptr;
    if (JPH::Factory::sInstance == nullptr) {
        JPH::RegisterDefaultAllocator();
        JPH::Factory::sInstance = new JPH::Factory();
        JPH::RegisterTypes();
    }
    auto self = std::make_unique<State>();
    self->work = work;
    self->threads = threads_for(work, settings);
    self->metres = 1 / (float{UNITS_PER_METRE} * work->level->unit);
    self->level = build_level(*work->level, self->metres, mode & LEAF_BITS);
    self->answers.resize(work->spec.request_count);
    self->cast_settings.SetBackFaceMode(JPH::EBackFaceMode::CollideWithBackFaces);
    self->cast_settings.mActiveEdgeMode = JPH::EActiveEdgeMode::CollideWithAll;
    self->cast_settings.mUseShrunkenShapeAndConvexRadius = mode & SHRUNKEN;
    if (work->spec.job == SWEEPS || work->spec.job == MOVES)
        self->mover = build_mover(work->spec, self->metres);
    if (work->spec.job == MOVES)
        add_level(*self);
    if (work->spec.job == NEIGHBOURS)
        self->neighbours.resize(size_t{work->spec.request_count} * NEIGHBOUR_ROOM);
    if (work->spec.box_count)
        add_boxes(*self);
    return self.release();
}

void move_boxes(State &self, uint32_t frame) {
    const pose *poses = frame_poses(self.work, frame);
    JPH::BodyInterface &bodies = self.system->GetBodyInterfaceNoLock();
    for (size_t i = 0; i < self.bodies.size(); i++)
        bodies.SetPositionAndRotation(self.bodies[i], scaled(poses[i].position, self.metres), rotation_of(poses[i]),
                                      JPH::EActivation::DontActivate);
    if (frame % FRAMES_PER_REBUILD == 0)
        self.system->OptimizeBroadPhase();
}

answer sweep(const State &self, JPH::Vec3 start, JPH::Vec3 move) {
    // Its capsules stand along y.
    JPH::Mat44 place = self.work->spec.radius > 0
                           ? JPH::Mat44(JPH::Vec4(1, 0, 0, 0), JPH::Vec4(0, 0, 1, 0), JPH::Vec4(0, -1, 0, 0), start)
                           : JPH::Mat44::sTranslation(start);
    JPH::ClosestHitCollisionCollector<JPH::CastShapeCollector> closest;
    JPH::CollisionDispatch::sCastShapeVsShapeLocalSpace(JPH::ShapeCast(self.mover, JPH::Vec3::sOne(), place, move),
                                                        self.cast_settings, self.level, JPH::Vec3::sOne(), {},
                                                        JPH::Mat44::sIdentity(), {}, {}, closest);
    return {closest.HadHit(), closest.HadHit() ? closest.mHit.mFraction : 1};
}

answer cast_ray(const State &self, JPH::Vec3 start, JPH::Vec3 move) {
    if (self.work->spec.job == CLOSEST_RAYS) {
        JPH::RayCastResult closest;
        bool blocked = self.level->CastRay({start, move}, {}, closest);
        return {blocked, closest.mFraction};
    }
    JPH::RayCastSettings both_sides;
    both_sides.SetBackFaceMode(JPH::EBackFaceMode::CollideWithBackFaces);
    JPH::AnyHitCollisionCollector<JPH::CastRayCollector> any;
    self.level->CastRay({start, move}, both_sides, {}, any);
    if (!any.HadHit() && self.system)
        self.system->GetNarrowPhaseQueryNoLock().CastRay({start, move}, both_sides, any);
    return {any.HadHit(), 1};
}

struct Gathering final : JPH::CollideShapeBodyCollector {
    const placed_box *boxes = nullptr;
    volley_vec3 centre{};
    float radius = 0;
    uint32_t *found = nullptr, count = 0;

    void AddHit(const JPH::BodyID &body) override {
        found[count % NEIGHBOUR_ROOM] = body.GetIndex();
        count += box_is_within(&boxes[body.GetIndex()], centre, radius);
    }
};

answer search(State &self, uint32_t request) {
    Gathering gathering;
    gathering.boxes = self.boxes.data();
    gathering.centre = self.segments[request].start;
    gathering.radius = self.work->spec.radius;
    gathering.found = &self.neighbours[size_t{request} * NEIGHBOUR_ROOM];
    self.system->GetBroadPhaseQuery().CollideSphere(scaled(gathering.centre, self.metres),
                                                    gathering.radius * self.metres, gathering);
    return {gathering.count, 1};
}

void run_range(void *state, uint32_t first, uint32_t end) {
    State &self = *static_cast<State *>(state);
    job_kind job = self.work->spec.job;
    constexpr size_t SCRATCH_BYTES = 1 << 20;
    thread_local JPH::TempAllocatorImplWithMallocFallback scratch(SCRATCH_BYTES);
    for (uint32_t i = first; i < end; i++) {
        JPH::Vec3 start = scaled(self.segments[i].start, self.metres),
                  move = scaled(self.segments[i].end, self.metres) - start;
        self.answers[i] = job == NEIGHBOURS ? search(self, i)
                          : job == MOVES    ? walk(self, i, move, scratch)
                          : job == SWEEPS   ? sweep(self, start, move)
                                            : cast_ray(self, start, move);
    }
}

void run_frame(void *state, uint32_t frame) {
    State &self = *static_cast<State *>(state);
    if (objects_move(self.work))
        move_boxes(self, frame);
    self.segments = frame_segments(self.work, frame);
    for_each_range(self.work->spec.request_count, self.threads, run_range, state);
}

void rewind_frames(void *state) {
    State &self = *static_cast<State *>(state);
    if (objects_move(self.work))
        move_boxes(self, 0);
    if (self.work->spec.job == MOVES)
        place_walkers(self);
}

answer answer_of(const void *state, uint32_t request) {
    return static_cast<const State *>(state)->answers[request];
}
void destroy(void *state) {
    delete static_cast<State *>(state);
}

} // namespace

#define MODE(name, mode)                                                                                               \
    { name, mode, create, rewind_frames, run_frame, answer_of, destroy }
const engine jolt_engines[] = {MODE("jolt", 8),
                               MODE("jolt-4", 4),
                               MODE("jolt-2", 2),
                               MODE("jolt-shrunken", SHRUNKEN | 8),
                               MODE("jolt-shrunken-4", SHRUNKEN | 4),
                               MODE("jolt-shrunken-2", SHRUNKEN | 2),
                               {}};
