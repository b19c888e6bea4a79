#include "support/tracing.h"
#include <math.h>

enum { ID, X0, Y0, Z0, X1, Y1, Z1, HX, HY, HZ, RADIUS, HALF_LENGTH, QX, QY, QZ, QW, MASK, SKIN, COLUMN_COUNT };
static const char *const columns[COLUMN_COUNT] = {"id", "x0", "y0", "z0", "x1",     "y1",
                                                  "z1", "hx", "hy", "hz", "radius", "half_length",
                                                  "qx", "qy", "qz", "qw", "mask",   "skin"};

const table_layout query_layout = {columns, COLUMN_COUNT, Z1};

static volley_volume read_volume(const row *at) {
    volley_volume volume = {.half_extents = row_point(at, HX), .radius = row_number(at, RADIUS, 0)};
    float half_length = row_number(at, HALF_LENGTH, 0);
    bool is_box = volume.half_extents.x != 0 || volume.half_extents.y != 0 || volume.half_extents.z != 0;
    for (uint32_t column = HX; is_box && column <= HZ; column++)
        if (!row_has(at, column))
            row_fault(at, column, "is empty, but a box needs all of hx, hy and hz");
    if (half_length != 0 && !row_has(at, RADIUS))
        row_fault(at, HALF_LENGTH, "needs a radius");
    if (is_box && (volume.radius != 0 || half_length != 0) &&
        isfinite(volume.half_extents.x + volume.half_extents.y + volume.half_extents.z + volume.radius + half_length))
        row_fault(at, RADIUS, "is given with hx, hy and hz, but a row has one shape");
    volume.half_extents.z += half_length;
    if (row_has(at, QX) || row_has(at, QY) || row_has(at, QZ) || row_has(at, QW)) {
        volley_vec3 axis = row_point(at, QX);
        float w = row_number(at, QW, 1);
        volume.rotation =
            (volley_quat){axis.x, axis.y, axis.z, axis.x == 0 && axis.y == 0 && axis.z == 0 && w == 0 ? NAN : w};
    }
    return volume;
}

bool read_sweep(const session *scene, const row *at, volley_sweep *sweep) {
    uint32_t mask = scene->mask;
    *sweep = (volley_sweep){.start = row_point(at, X0)};
    sweep->end = row_point(at, X1);
    bool plain = !row_has(at, SKIN);
    for (uint32_t column = HX; column <= QW; column++)
        plain &= !row_has(at, column);
    if (!plain) {
        sweep->volume = read_volume(at);
        sweep->skin = row_number(at, SKIN, 0);
    }
    if (row_has(at, MASK) && !session_parse_mask(scene, row_text(at, MASK), row_cell(at, MASK).length, &mask)) {
        // A spreadsheet may have written it as 1.0.
        float number = row_number(at, MASK, 0);
        if (!isfinite(number))
            sweep->start.x = NAN;
        else if (number < 0 || number > 16777216 || number != floorf(number))
            row_fault(at, MASK, "is not a whole number from 0 to 4294967295");
        else
            mask = (uint32_t)number;
    }
    sweep->filter = filter_for_mask(mask);
    return plain;
}

static void write_vector(text *to, volley_vec3 v) {
    const float parts[3] = {v.x, v.y, v.z};
    for (int axis = 0; axis < 3; axis++) {
        text_char(to, ',');
        text_float(to, parts[axis]);
    }
}

static void write_hit(const tracing *self, const volley_hit *hit, text *to) {
    if (hit->outcome == VOLLEY_INVALID) {
        text_word(to, ",,,,,,,,,,");
        return;
    }
    text_char(to, ',');
    text_float(to, hit->fraction);
    write_vector(to, hit->end);
    if (hit->outcome == VOLLEY_HIT)
        write_vector(to, hit->normal);
    else
        text_word(to, ",,,");
    text_char(to, ',');
    if (hit->outcome == VOLLEY_CLEAR) {
        text_word(to, ",,");
        return;
    }
    session_write_object(&self->session, hit->object, to);
    text_char(to, ',');
    text_integer(to, hit->primitive);
    text_char(to, ',');
    text_integer(to, hit->contents);
}

// Only rays are culled: a shape can be stopped by less, and can start inside.
static void cull_rays(const tracing *self, const volley_ray *rays, const volley_sweep *sweeps, volley_query *query) {
    uint8_t *outcomes = query->results;
    volley_query culled = volley_any_rays(rays, query->count, outcomes);
    require(volley_areas_cull(volley_scene_areas(self->session.scene), &culled), "culling");
    for (size_t i = 0; i < query->count; i++) {
        volley_volume volume = sweeps[i].volume;
        if (volume.half_extents.x != 0 || volume.half_extents.y != 0 || volume.half_extents.z != 0 ||
            volume.radius != 0 || sweeps[i].skin != 0 || isnan(volume.rotation.w))
            outcomes[i] = VOLLEY_NOT_REACHED;
    }
    query->flags = culled.flags;
}

static size_t answer(const void *context, row first, size_t count, text *to) {
    const tracing *self = context;
    volley_sweep sweeps[CHUNK_ROWS];
    volley_ray rays[CHUNK_ROWS];
    volley_hit hits[CHUNK_ROWS];
    uint8_t outcomes[CHUNK_ROWS];
    bool all_rays = true;
    row at = first;
    for (size_t i = 0; i < count; i++, at.index++) {
        all_rays &= read_sweep(&self->session, &at, &sweeps[i]);
        rays[i] = (volley_ray){sweeps[i].start, sweeps[i].end, 0, sweeps[i].filter};
    }
    volley_query query =
        all_rays
            ? (self->any ? volley_any_rays(rays, count, outcomes) : volley_closest_rays(rays, count, hits))
            : (self->any ? volley_any_sweeps(sweeps, count, outcomes) : volley_closest_sweeps(sweeps, count, hits));
    if (self->session.wants_areas)
        cull_rays(self, rays, sweeps, &query);
    require(volley_run(self->session.view, &query), "tracing");
    size_t invalid = 0;
    at = first;
    for (size_t i = 0; i < count; i++, at.index++) {
        uint32_t outcome = self->any ? outcomes[i] : hits[i].outcome;
        invalid += outcome == VOLLEY_INVALID;
        row_write_id(&at, to);
        text_char(to, ',');
        text_word(to, volley_outcome_name(outcome));
        if (!self->any)
            write_hit(self, &hits[i], to);
        text_char(to, '\n');
    }
    return invalid;
}

static size_t answer_light(const void *context, row first, size_t count, text *to) {
    const tracing *self = context;
    volley_light_ray rays[CHUNK_ROWS];
    volley_transmittance lights[CHUNK_ROWS];
    row at = first;
    for (size_t i = 0; i < count; i++, at.index++) {
        volley_sweep sweep;
        (void)read_sweep(&self->session, &at, &sweep);
        for (uint32_t column = HX; column <= SKIN; column++)
            if ((column <= HALF_LENGTH || column == SKIN) && row_number(&at, column, 0) != 0)
                row_fault(&at, column, "makes it a shape, but --transmittance takes only rays");
        rays[i] = (volley_light_ray){sweep.start, sweep.end, 0, sweep.filter};
    }
    volley_query query = volley_transmittances(rays, count, lights);
    require(volley_run(self->session.view, &query), "tracing");
    size_t invalid = 0;
    at = first;
    for (size_t i = 0; i < count; i++, at.index++) {
        invalid += lights[i].outcome == VOLLEY_INVALID;
        row_write_id(&at, to);
        text_char(to, ',');
        text_word(to, volley_outcome_name(lights[i].outcome));
        text_char(to, ',');
        if (lights[i].outcome != VOLLEY_INVALID)
            text_float(to, lights[i].transmittance);
        text_char(to, '\n');
    }
    return invalid;
}

table_job tracing_open(tracing *self, const command *command, int argc, char **argv) {
    *self = (tracing){.any = false};
    session *session = &self->session;
    const option options[] = {{"--any", .flag = &self->any},
                              {"--transmittance", .flag = &self->transmittance},
                              {"--cull-areas", .flag = &session->wants_areas},
                              {"--mask", .value = &session->mask_text},
                              {0}};
    (void)session_parse(session, command, argc, argv, options, 2, 2);
    if (session->wants_areas && !self->any)
        fail_usage("--cull-areas needs --any");
    if (self->transmittance && self->any)
        fail_usage("--transmittance and --any ask for different answers; give one");
    session_load(session, argv[0]);
    const char *header = self->transmittance ? "id,status,transmittance\n"
                         : self->any         ? "id,status\n"
                                             : "id,status,fraction,x,y,z,nx,ny,nz,object,primitive,contents\n";
    return (table_job){argv[1],      session->output,  header,
                       query_layout, session->threads, self->transmittance ? answer_light : answer,
                       self};
}
