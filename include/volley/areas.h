// Areas: regions of space, with links that say which see each other and which lead to each other.
//
// Edits and volley_areas_commit need the graph to themselves. After a commit any number of threads may read it, until
// the next edit; between an edit and its commit, reads answer VOLLEY_ERROR_UNCOMMITTED.
//
// A point is in every area that holds it, borders included, and is located in the one with the lowest index. A graph
// with no areas behaves as one area, whose handle is all zeros.
#ifndef VOLLEY_AREAS_H
#define VOLLEY_AREAS_H

#include <volley/trace.h>

VOLLEY_BEGIN_DECLARATIONS

typedef struct volley_areas volley_areas;

/// Handles, as for objects. A new graph counts its indices from 0.
typedef struct volley_area {
    uint32_t index, generation;
} volley_area;

typedef struct volley_link {
    uint32_t index, generation;
} volley_link;

/// The index of the area of a point that is in none.
#define VOLLEY_NO_AREA 0xffffffffu
#define VOLLEY_MAX_PORTAL_CORNERS 32

/// An empty graph, which needs no commit.
/// @param allocator May be null, for the C library's.
/// @param areas Gets the graph.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_areas_create(const volley_allocator *allocator, volley_areas **areas);

/// Frees a graph.
/// @param areas Null is ignored.
/// @threads One thread, while nothing reads the graph.
VOLLEY_API void volley_areas_destroy(volley_areas *areas);

/// A convex region: the space behind its planes.
typedef struct volley_cell {
    const volley_plane *planes;
    size_t plane_count;
} volley_cell;

/// A union of cells, or with none of those a box. Cells with no volume are dropped; a box with none is refused.
typedef struct volley_area_desc {
    size_t size;
    volley_bounds box;
    const volley_cell *cells;
    size_t cell_count;
} volley_area_desc;

/// Adds an area.
/// @param areas The graph.
/// @param desc Its box or cells, which are copied.
/// @param area Gets its handle. May be null.
/// @return VOLLEY_OK, or why it failed.
/// @threads One thread, while nothing reads the graph.
VOLLEY_API volley_status volley_areas_add(volley_areas *areas, const volley_area_desc *desc, volley_area *area);

/// Removes an area and its links.
/// @param areas The graph.
/// @param area The area's handle.
/// @return VOLLEY_ERROR_STALE_HANDLE if it is gone already.
/// @threads One thread, while nothing reads the graph.
VOLLEY_API volley_status volley_areas_remove(volley_areas *areas, volley_area area);

/// Replaces the areas that this one is said to see, besides what its links give. This is for stored visibility.
/// @param areas The graph.
/// @param area The area's handle.
/// @param seen `count` handles. May be null if that is 0.
/// @param count The number of areas.
/// @return VOLLEY_OK, or why it failed.
/// @threads One thread, while nothing reads the graph.
VOLLEY_API volley_status volley_areas_set_seen(volley_areas *areas, volley_area area, const volley_area *seen,
                                               size_t count);

/// The areas see each other. Without a portal that says nothing of any third area. With one, sight goes on through
/// further portals as far as a straight line can.
#define VOLLEY_LINK_SEES 1u
/// A route can take it.
#define VOLLEY_LINK_LEADS 2u
/// A route can take it only from `from` to `to`.
#define VOLLEY_LINK_ONE_WAY 4u
/// It starts closed. A closed link neither sees nor leads.
#define VOLLEY_LINK_CLOSED 8u

typedef struct volley_link_desc {
    size_t size;
    volley_area from, to;
    uint32_t flags;            ///< VOLLEY_LINK_ bits. With neither SEES nor LEADS it does both
    uint32_t mask;             ///< A route needs a mask that shares a bit with this. Default: all bits
    const volley_vec3 *portal; ///< Optional: the corners of a flat convex polygon, in either order
    uint32_t portal_count;
    float cost; ///< Added to the length of a route that takes it; not negative
} volley_link_desc;

/// Links two areas. The link's waypoint is the middle of its portal, as far as that lies within both areas' bounds.
/// With no portal it is midway between the nearest points of the areas' cells' bounds.
/// @param areas The graph.
/// @param desc The areas, and the portal, which is copied.
/// @param link Gets its handle. May be null.
/// @return VOLLEY_ERROR_BAD_PORTAL unless the portal is flat and convex.
/// @threads One thread, while nothing reads the graph.
VOLLEY_API volley_status volley_areas_link(volley_areas *areas, const volley_link_desc *desc, volley_link *link);

/// Removes a link. Its handle becomes stale at once.
/// @param areas The graph.
/// @param link The link's handle.
/// @return VOLLEY_OK, or why it failed.
/// @threads One thread, while nothing reads the graph.
VOLLEY_API volley_status volley_areas_unlink(volley_areas *areas, volley_link link);

/// Opens or closes a door.
/// @param areas The graph.
/// @param link The link's handle.
/// @param open False to close it.
/// @return VOLLEY_OK, or why it failed.
/// @threads One thread, while nothing reads the graph.
VOLLEY_API volley_status volley_areas_set_open(volley_areas *areas, volley_link link, bool open);

/// Works out visibility again, for the areas that could see something that changed. After a failure it can be tried
/// again.
/// @param areas The graph.
/// @return VOLLEY_OK, or why it failed.
/// @threads One thread, while nothing reads the graph.
VOLLEY_API volley_status volley_areas_commit(volley_areas *areas);

/// The area of each point (volley_vec3). A point that is in none, or is not finite, gets the index VOLLEY_NO_AREA.
/// @param areas The graph.
/// @param count The number of points.
/// @param points volley_vec3 for each.
/// @param located Room for `count` handles.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any, between edits of the graph.
VOLLEY_API volley_status volley_areas_locate(const volley_areas *areas, size_t count, volley_array points,
                                             volley_area *located);

/// Lists the areas that this one may see, itself included, by index.
/// @param areas The graph.
/// @param area The area's handle.
/// @param seen Room for `capacity` handles. May be null if that is 0.
/// @param capacity The most to write.
/// @param count Gets the true number.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any, between edits of the graph.
VOLLEY_API volley_status volley_areas_get_seen(const volley_areas *areas, volley_area area, volley_area *seen,
                                               size_t capacity, size_t *count);

/// Lists the objects of a view that touch an area, by index.
/// @param areas The graph.
/// @param area The area's handle.
/// @param view A held view.
/// @param mask The contents to find; 0 for all.
/// @param objects Room for `capacity` handles. May be null if that is 0.
/// @param capacity The most to write.
/// @param count Gets the true number.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any, between edits of the graph.
VOLLEY_API volley_status volley_areas_get_objects(const volley_areas *areas, volley_area area, const volley_view *view,
                                                  uint32_t mask, volley_object *objects, size_t capacity,
                                                  size_t *count);

/// Culls a query of any-hit rays before it is run: a ray between areas of which neither sees the other is answered
/// VOLLEY_HIT. It writes every outcome and sets VOLLEY_QUERY_RESUME, so a run then traces only the rest. A ray with an
/// end in no area is never culled, nor is one whose filter has flags or a list.
/// @param areas The graph.
/// @param query From volley_any_rays. Its flags are changed.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any, between edits of the graph.
VOLLEY_API volley_status volley_areas_cull(const volley_areas *areas, volley_query *query);

/// Makes the point `origin` the new origin of a world and of its areas, either of which may be null: it is taken from
/// every position. Both are committed before and after, and no tree or visibility is built anew. A sight or batch needs
/// nothing but positions from the new origin, and held views keep the old one. Positions round least if each coordinate
/// of `origin` is a multiple of a large power of two. After a failure, either neither has moved, or both have and the
/// areas only lack their commit.
/// @param world May be null.
/// @param areas May be null.
/// @param origin The new origin, in the old coordinates.
/// @return VOLLEY_OK, or why it failed.
/// @threads The thread that commits, while nothing reads the areas.
VOLLEY_API volley_status volley_shift_origin(volley_world *world, volley_areas *areas, volley_vec3 origin);

/// A workspace for routes, for one thread at a time. It owns the results of its last call.
typedef struct volley_router volley_router;

/// Makes a router, which serves any graph.
/// @param allocator May be null, for the C library's.
/// @param router Gets the router.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_router_create(const volley_allocator *allocator, volley_router **router);

/// Frees a router.
/// @param router Null is ignored.
/// @threads The router's one user.
VOLLEY_API void volley_router_destroy(volley_router *router);

#define VOLLEY_MAX_ROUTES 1024

typedef struct volley_route {
    size_t size;  ///< Set by the caller
    float length; ///< In straight lines from the start through the waypoints to the end, plus the links' costs
    uint32_t link_count;
    const volley_area *areas; ///< One more than the links
    const volley_link *links;
    const volley_vec3 *waypoints;
} volley_route;

/// Finds up to `k` shortest walks that enter no area twice, over the open links that `mask` (0 for all) allows. If
/// there is no way, or an end is in no area, `count` is 0.
/// @param router The router.
/// @param areas The graph.
/// @param from Where the walk starts.
/// @param to Where it ends.
/// @param mask The walker's bits, such as his keys.
/// @param k At most VOLLEY_MAX_ROUTES.
/// @param count Gets the number found.
/// @return VOLLEY_OK, or why it failed.
/// @threads The router's one user, between edits of the graph.
VOLLEY_API volley_status volley_router_find(volley_router *router, const volley_areas *areas, volley_vec3 from,
                                            volley_vec3 to, uint32_t mask, size_t k, size_t *count);

/// The route of this rank, from 0 for the shortest. Its arrays are valid until the router's next find or flood.
/// @param router The router.
/// @param rank Below the count that was found.
/// @param route Is filled. The caller sets its size.
/// @return VOLLEY_OK, or why it failed.
/// @threads The router's one user.
VOLLEY_API volley_status volley_router_get_route(const volley_router *router, size_t rank, volley_route *route);

typedef struct volley_reach {
    volley_area area;
    float cost;        ///< Of the cheapest way into it
    volley_vec3 entry; ///< That way's last waypoint: where a sound seems to come from
} volley_reach;

/// The cost from a point to every area that can be reached within `max_cost`, which may be INFINITY, cheapest first.
/// The list is valid until the router's next find or flood.
/// @param router The router.
/// @param areas The graph.
/// @param from Where the sound is.
/// @param mask As for volley_router_find.
/// @param max_cost In the world's units.
/// @param reached Gets the router's list.
/// @param count Gets its length.
/// @return VOLLEY_OK, or why it failed.
/// @threads The router's one user, between edits of the graph.
VOLLEY_API volley_status volley_router_flood(volley_router *router, const volley_areas *areas, volley_vec3 from,
                                             uint32_t mask, float max_cost, const volley_reach **reached,
                                             size_t *count);

/// Subscriptions for a server: which objects matter to each viewer, and how that changed. For one thread at a time.
typedef struct volley_interest volley_interest;

/// An object matters if it touches an area that the viewer's sees. To a viewer in no area, or in more than 16, all
/// objects do.
typedef struct volley_viewer {
    uint32_t id; ///< The caller's, unique, and the same from tick to tick
    volley_vec3 position;
    float radius;  ///< Only objects whose bounds come this close. Default: no limit
    uint32_t mask; ///< Only objects with these contents. Default: all
} volley_viewer;

typedef struct volley_relevance {
    uint32_t viewer; ///< Its id
    volley_object object;
} volley_relevance;

/// Lists ordered by viewer id, then object index. They are valid until the next update, even one that fails.
typedef struct volley_interest_results {
    size_t size; ///< Set by the caller
    const volley_relevance *relevant;
    size_t relevant_count;
    const volley_relevance *entered;
    size_t entered_count;
    const volley_relevance *left; ///< Also those of objects and viewers that have gone
    size_t left_count;
    size_t invalid_count; ///< Viewers with bad values, to whom nothing matters
} volley_interest_results;

/// Makes a set of subscriptions, with no viewers.
/// @param allocator May be null, for the C library's.
/// @param interest Gets it.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_interest_create(const volley_allocator *allocator, volley_interest **interest);

/// Frees subscriptions.
/// @param interest Null is ignored.
/// @threads Their one user.
VOLLEY_API void volley_interest_destroy(volley_interest *interest);

/// Finds what matters to each viewer in this tick, and how that changed.
/// @param interest The subscriptions.
/// @param areas The graph.
/// @param view A held view.
/// @param viewers `count` viewers.
/// @param count The number of viewers.
/// @param viewer_size sizeof(volley_viewer).
/// @param results Is filled. The caller sets its size.
/// @return VOLLEY_ERROR_DUPLICATE if an id is used twice.
/// @threads The subscriptions' one user, between edits of the graph.
VOLLEY_API volley_status volley_interest_update(volley_interest *interest, const volley_areas *areas,
                                                const volley_view *view, const volley_viewer *viewers, size_t count,
                                                size_t viewer_size, volley_interest_results *results);

VOLLEY_END_DECLARATIONS

#endif
