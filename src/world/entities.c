// Keeps the hash table from entities to their objects. Its chains run through the objects' cold data.
#include "world/world.h"

static uint32_t *writable_bucket(volley_world *world, uint32_t bucket) {
    return writable_word(world, &world->draft.buckets, bucket);
}

static uint32_t *bucket_for(volley_world *world, uint32_t index) {
    return writable_bucket(world, bucket_of(hot_at(&world->draft, index)->entity, world->draft.bucket_count));
}

static void push(volley_world *world, uint32_t index) {
    uint32_t *head = bucket_for(world, index);
    writable_cold(world, index)->next_in_bucket = *head;
    slot_at(&world->slots, index)->link = 0;
    if (*head)
        slot_at(&world->slots, *head - 1)->link = index + 1;
    *head = index + 1;
}

// The bucket whose objects a new bucket shares.
static uint32_t source_of(uint32_t bucket) {
    return bucket & (bucket_mask(bucket + 1) >> 1);
}

static void add_bucket(volley_world *world) {
    uint32_t added = world->draft.bucket_count++;
    vl_table_grow(&world->draft.buckets, &world->pool, (added >> WORD_SHIFT) + 1);
    uint32_t *source = writable_bucket(world, source_of(added)), link = *source;
    *source = 0;
    while (link) {
        uint32_t index = link - 1;
        link = cold_at(&world->draft, index)->next_in_bucket;
        push(world, index);
    }
}

// Only the sole object of an entity can have OBJECT_IS_WHOLE_ENTITY, so any one of them is all that may have to lose
// it.
void vl_entities_link(volley_world *world, uint32_t index) {
    uint32_t other = next_of_entity(&world->draft, hot_at(&world->draft, index)->entity, NO_INDEX);
    if (other == NO_INDEX)
        writable_hot(world, index)->flags |= OBJECT_IS_WHOLE_ENTITY;
    else if (hot_at(&world->draft, other)->flags & OBJECT_IS_WHOLE_ENTITY)
        writable_hot(world, other)->flags &= ~OBJECT_IS_WHOLE_ENTITY;
    if (++world->entity_object_count > world->draft.bucket_count)
        add_bucket(world);
    push(world, index);
}

void vl_entities_unlink(volley_world *world, uint32_t index) {
    uint32_t previous = slot_at(&world->slots, index)->link, next = cold_at(&world->draft, index)->next_in_bucket;
    *(previous ? &writable_cold(world, previous - 1)->next_in_bucket : bucket_for(world, index)) = next;
    if (next)
        slot_at(&world->slots, next - 1)->link = previous;
    world->entity_object_count--;
}

size_t vl_entities_writes(const volley_world *world, size_t count, uint32_t *bucket_pages) {
    const snapshot *draft = &world->draft;
    size_t buckets = max_size(draft->bucket_count, world->entity_object_count + count), writes = 3 * count;
    *bucket_pages = (uint32_t)divide_up(buckets, 1u << WORD_SHIFT);
    for (uint32_t added = draft->bucket_count; world->pool.frozen && added < buckets && writes < draft->index_count;
         added++)
        if (source_of(added) < draft->bucket_count)
            for (uint32_t link = bucket_head(draft, source_of(added)); link;
                 link = cold_at(draft, link - 1)->next_in_bucket)
                writes++;
    return writes;
}
