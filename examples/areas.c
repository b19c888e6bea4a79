// A house of four rooms. A server tells each client only of what it may see, and a guard finds its way.
//
//     hall | gallery
//     -----+--------
//     yard | vault      The door from the yard to the vault is solid, and needs a key.
#include "example.h"

enum { YARD, HALL, GALLERY, VAULT, ROOMS };
enum { FEET = 1, KEY = 2 };
static const char *const names[ROOMS] = {"yard", "hall", "gallery", "vault"};
static const volley_vec3 middles[ROOMS] = {{5, 5, 1}, {5, 15, 1}, {15, 15, 1}, {15, 5, 1}};

// An upright opening from one point on the floor to another.
static volley_link add_door(volley_areas *house, volley_area from, volley_area to, volley_vec3 left, volley_vec3 right,
                            uint32_t flags, uint32_t mask) {
    const volley_vec3 corners[4] = {left, right, {right.x, right.y, 2}, {left.x, left.y, 2}};
    volley_link_desc desc = {sizeof desc, from, to, flags, mask, corners, 4, 0};
    volley_link door;
    check(volley_areas_link(house, &desc, &door));
    return door;
}

static void tick(volley_interest *interest, const volley_areas *house, const volley_view *view) {
    const volley_viewer clients[] = {{.id = 1, .position = middles[YARD]}, {.id = 2, .position = middles[VAULT]}};
    volley_interest_results news = {.size = sizeof news};
    check(volley_interest_update(interest, house, view, clients, 2, sizeof *clients, &news));
    for (size_t i = 0; i < news.entered_count + news.left_count; i++) {
        volley_relevance item = i < news.entered_count ? news.entered[i] : news.left[i - news.entered_count];
        printf("client %u: %s the crate in the %s\n", item.viewer, i < news.entered_count ? "send" : "drop",
               names[item.object.index]);
    }
}

static void find_way(volley_router *router, const volley_areas *house, uint32_t mask) {
    size_t count;
    volley_route route = {.size = sizeof route};
    check(volley_router_find(router, house, middles[YARD], middles[VAULT], mask, 1, &count));
    printf("guard %s a key:%s", mask & KEY ? "with" : "without", count ? "" : " no way");
    if (count)
        check(volley_router_get_route(router, 0, &route));
    for (uint32_t i = 0; count && i <= route.link_count; i++)
        printf(" %s", names[route.areas[i].index]);
    printf("\n");
}

int main(void) {
    volley_world *world;
    volley_areas *house;
    volley_area rooms[ROOMS];
    volley_object_desc crate = {.size = sizeof crate};
    check(volley_world_create(NULL, &world));
    check(volley_areas_create(NULL, &house));
    check(volley_shape_create_box(NULL, (volley_vec3){1, 1, 1}, &crate.shape));
    for (int i = 0; i < ROOMS; i++) {
        volley_vec3 at = crate.position = middles[i];
        volley_area_desc room = {.size = sizeof room, .box = {{at.x - 5, at.y - 5, 0}, {at.x + 5, at.y + 5, 3}}};
        check(volley_areas_add(house, &room, &rooms[i]));
        check(volley_world_add(world, &crate, NULL));
    }
    add_door(house, rooms[YARD], rooms[HALL], (volley_vec3){1, 10, 0}, (volley_vec3){2, 10, 0}, 0, FEET);
    volley_link door =
        add_door(house, rooms[HALL], rooms[GALLERY], (volley_vec3){10, 18, 0}, (volley_vec3){10, 19, 0}, 0, FEET);
    add_door(house, rooms[GALLERY], rooms[VAULT], (volley_vec3){18, 10, 0}, (volley_vec3){19, 10, 0}, 0, FEET);
    add_door(house, rooms[YARD], rooms[VAULT], (volley_vec3){10, 4, 0}, (volley_vec3){10, 6, 0}, VOLLEY_LINK_LEADS,
             KEY);

    const volley_view *view;
    volley_interest *interest;
    volley_router *router;
    check(volley_world_commit(world));
    check(volley_world_acquire_view(world, &view));
    check(volley_interest_create(NULL, &interest));
    check(volley_router_create(NULL, &router));
    for (int closed = 0; closed < 2; closed++) {
        printf("The gallery's door is %s.\n", closed ? "closed" : "open");
        check(volley_areas_set_open(house, door, !closed));
        check(volley_areas_commit(house));
        tick(interest, house, view);
        find_way(router, house, FEET);
        find_way(router, house, FEET | KEY);
    }

    volley_router_destroy(router);
    volley_interest_destroy(interest);
    volley_areas_destroy(house);
    volley_view_release(view);
    volley_shape_release(crate.shape);
    volley_world_destroy(world);
    return 0;
}
