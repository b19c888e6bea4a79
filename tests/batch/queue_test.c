#include "checks.h"

TestSuite(queue, .init = open_world, .fini = close_world);

static volley_queue *queue_with_a_ray(volley_ticket *ticket) {
    volley_queue *queue;
    MUST(volley_queue_create(&(volley_queue_desc){sizeof(volley_queue_desc), NULL, 4, 4}, &queue));
    MUST(volley_queue_ray(queue, &(volley_ray){.end = {1, 0, 0}}, ticket));
    return queue;
}

Test(queue, refuses_the_tickets_of_other_queues_living_or_destroyed) {
    enum { QUEUES = 8 };
    volley_queue *queues[QUEUES];
    volley_ticket tickets[QUEUES + 1];
    volley_hit hit;
    volley_queue_destroy(queue_with_a_ray(&tickets[QUEUES]));
    for (int i = 0; i < QUEUES; i++)
        queues[i] = queue_with_a_ray(&tickets[i]);
    for (int i = 0; i < QUEUES; i++) {
        for (int frame = 0; frame < 3; frame++) {
            for (int issuer = 0; issuer <= QUEUES; issuer++)
                cr_assert_eq(volley_queue_get(queues[i], tickets[issuer], &hit, sizeof hit),
                             issuer == i ? VOLLEY_OK : VOLLEY_ERROR_STALE_HANDLE);
            cr_assert_eq(volley_queue_next_frame(queues[i], true), 1);
        }
        volley_queue_destroy(queues[i]);
    }
}
