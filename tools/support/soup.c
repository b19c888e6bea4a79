#include "support/soup.h"
#include "support/program.h"

void soup_add_triangle(triangle_soup *self, volley_vec3 a, volley_vec3 b, volley_vec3 c) {
    if (self->triangle_count == self->capacity) {
        self->capacity = 2 * self->capacity + 1024;
        self->corners = reallocate(self->corners, 3 * self->capacity, sizeof a);
    }
    volley_vec3 *corners = self->corners + 3 * self->triangle_count++;
    corners[0] = a;
    corners[1] = b;
    corners[2] = c;
}

void soup_add_quad(triangle_soup *self, volley_vec3 a, volley_vec3 b, volley_vec3 c, volley_vec3 d) {
    soup_add_triangle(self, a, b, c);
    soup_add_triangle(self, a, c, d);
}

void soup_add_box(triangle_soup *self, volley_vec3 low, volley_vec3 high) {
    static const int faces[6][4] = {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4}, {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}};
    volley_vec3 corners[8];
    for (int i = 0; i < 8; i++)
        corners[i] = (volley_vec3){i & 1 ? high.x : low.x, i & 2 ? high.y : low.y, i & 4 ? high.z : low.z};
    for (int i = 0; i < 6; i++)
        soup_add_quad(self, corners[faces[i][0]], corners[faces[i][1]], corners[faces[i][2]], corners[faces[i][3]]);
}
