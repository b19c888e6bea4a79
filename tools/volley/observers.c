#include "observers.h"
#include <math.h>

enum { ID, X, Y, Z, DX, DY, DZ, FOV, RANGE, COLUMN_COUNT };
static const char *const columns[COLUMN_COUNT] = {"id", "x", "y", "z", "dx", "dy", "dz", "fov", "range"};

const table_layout observer_layout = {columns, COLUMN_COUNT, Z}, target_layout = {columns, DX, Z};

// In a file an empty cell means no limit, and 0 means 0.
static float limit_in(const row *at, uint32_t column, float unit) {
    float value = row_number(at, column, 0) * unit;
    return row_has(at, column) && value == 0 ? 1e-30f : value;
}

volley_observer read_observer(const row *at, uint32_t mask) {
    volley_observer observer = {.id = (uint32_t)at->index, .eye = row_point(at, X), .mask = mask};
    observer.facing = row_point(at, DX);
    observer.field_of_view = limit_in(at, FOV, (float)(M_PI / 180));
    observer.range = limit_in(at, RANGE, 1);
    if (row_has(at, FOV) && row_number(at, FOV, 0) < 360 && observer.facing.x == 0 && observer.facing.y == 0 &&
        observer.facing.z == 0)
        row_fault(at, FOV, "needs a direction in dx, dy and dz");
    return observer;
}

volley_vec3 read_target(const row *at) {
    return row_point(at, X);
}
