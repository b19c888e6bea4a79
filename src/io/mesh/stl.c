// STL, binary or text. Each solid is a part. The order of a facet's corners gives its front, and its normal is not
// read.
#include "io/mesh/words.h"

enum { HEADER_BYTES = 84, FACET_BYTES = 50 };

static bool read_binary(mesh_model *self, const source *file) {
    uint32_t facets;
    memcpy(&facets, file->data + HEADER_BYTES - sizeof facets, sizeof facets);
    size_t spare = file->size - HEADER_BYTES - (size_t)facets * FACET_BYTES;
    if (spare && spare % FACET_BYTES == 0)
        return vl_io_fail(self->loader, self->file, "it holds %zu more facets than its header says",
                          spare / FACET_BYTES);
    surface *part = vl_model_add_part(self, 0, (token){0});
    volley_vec3 *corners =
        part ? vl_io_append(self->loader, &part->corners, 3 * (size_t)facets, sizeof *corners) : NULL;
    for (size_t i = 0; corners && i < facets; i++)
        memcpy(corners + 3 * i, file->data + HEADER_BYTES + i * FACET_BYTES + sizeof *corners, 3 * sizeof *corners);
    return corners != NULL;
}

// The words after "solid" or "endsolid" are a name, up to the end of the line or, where there are no lines, `next`.
static token take_name(words *text, const char *next) {
    token name = {0};
    for (words ahead = *text;; *text = ahead) {
        token word = vl_words_on_line(&ahead);
        if (!word.length || vl_token_is(word, next))
            return name;
        name = name.length ? name : word;
    }
}

static bool read_facets(words *text, surface *part, face_set *facet) {
    for (token word; (word = vl_words_next(text)).length;) {
        if (vl_token_is(word, "vertex")) {
            uint32_t *corner = vl_io_append(text->model->loader, &facet->corners, 1, sizeof *corner);
            if (!corner || !vl_words_point(text, &facet->points))
                return false;
            *corner = (uint32_t)facet->corners.count - 1;
            continue;
        }
        if (facet->corners.count && facet->corners.count < 3)
            return vl_words_fail(text, "vertex", word);
        if (facet->corners.count &&
            !vl_model_add_face(text->model, part, &facet->points, facet->corners.data, facet->corners.count))
            return false;
        facet->points.count = facet->corners.count = 0;
        if (vl_token_starts_with(word, "endsolid") || vl_token_is(word, "solid")) { // The second as in "end solid"
            (void)take_name(text, "solid");
            return true;
        }
    }
    return vl_model_cut_short(text->model);
}

bool vl_model_read_stl(mesh_model *self, const source *file) {
    if (vl_io_is_binary_stl(file))
        return read_binary(self, file);
    words text = vl_words_open(self, file);
    face_set facet = {0};
    bool done = true;
    for (token word; done && (word = vl_words_next(&text)).length;) {
        if (vl_token_starts_with(word, "solid")) {
            surface *part = vl_model_add_part(self, 0, take_name(&text, "facet"));
            done = part && read_facets(&text, part, &facet);
        } else if (vl_token_is(word, "facet")) {
            done = vl_words_fail(&text, "solid", word);
        }
    }
    vl_faces_free(&facet);
    return done && (self->surfaces.count || vl_model_cut_short(self));
}
