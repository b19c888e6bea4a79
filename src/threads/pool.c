// A pool with no barrier. A caller posts its phase on a board, claims slices from that like any worker, and returns
// when the count of unfinished slices reaches zero. Boards belong to the pool, and a worker touches the job only while
// it holds a slice. So a worker that wakes late, or never, delays nobody, and the caller waits only for slices in
// progress.
#include "threads/pool.h"
#include "core/sized.h"
#include "threads/system.h"
#include "threads/topology.h"

// Phases that can be shared at once. A caller that finds no board free works alone.
enum { BOARDS = 32 };

// Each thread that finds work wakes this many more, so the caller pays for few system calls however large the pool is.
enum { WAKES_EACH = 4 };

// A thread stays awake this long for what it is waiting for. That bridges the serial steps within a job, and is about
// what going to sleep and being woken costs.
enum { SPIN_NANOSECONDS = 60000 };

#define CALLER_SLEEPS 0x80000000u

typedef struct board {
    _Alignas(CACHE_LINE) _Atomic uint32_t unfinished; // Slices, and CALLER_SLEEPS
    volley_job *job;
    semaphore finished;
} board;

typedef struct worker {
    system_thread thread; // First, so that the thread finds its worker
    volley_pool *pool;
    uint32_t seat; // From 1, since 0 is the caller's
} worker;

struct volley_pool {
    _Alignas(CACHE_LINE) _Atomic uint32_t posts; // Counts phases, and the order to stop
    _Atomic uint32_t boards_in_use, sleepers;
    atomic_bool stopping;
    semaphore wakeups;
    board boards[BOARDS];

    // Threads do not survive a fork, so these name the process in which they are being started, and have been.
    _Atomic uint32_t starting_in, running_in;
    _Atomic uint32_t worker_count, references;
    uint32_t thread_count, semaphore_count;
    uint32_t shares_per_board; // One for each thread if they are pinned, and otherwise one for all
    share *shares;
    worker *workers;
    placement *placement; // Null unless pinned
    processor_set processors;
    volley_allocator allocator;
};

static size_t pool_bytes(uint32_t thread_count, uint32_t shares_per_board) {
    return sizeof(volley_pool) + sizeof(share) * BOARDS * shares_per_board + sizeof(worker) * thread_count;
}

static share *shares_of(volley_pool *self, size_t board) {
    return self->shares + board * self->shares_per_board;
}

static semaphore *semaphore_at(volley_pool *self, uint32_t index) {
    return index < BOARDS ? &self->boards[index].finished : &self->wakeups;
}

// Takes up to `most` off the count of sleepers, and returns how many.
static uint32_t take_sleepers(volley_pool *self, uint32_t most) {
    uint32_t sleepers = atomic_load(&self->sleepers), taken;
    do {
        taken = sleepers < most ? sleepers : most;
    } while (taken && !atomic_compare_exchange_weak(&self->sleepers, &sleepers, sleepers - taken));
    return taken;
}

static void wake(volley_pool *self, uint32_t most) {
    for (uint32_t left = take_sleepers(self, most); left; left--)
        vl_semaphore_post(&self->wakeups);
}

static void wake_for(volley_pool *self, uint32_t slices) {
    wake(self, slices < WAKES_EACH ? slices : WAKES_EACH);
}

// The worker counts itself and then reads `posts`; a caller changes `posts` and then reads the count. All four are
// sequentially consistent, so one of the two sees the other.
static void wait_for_post(volley_pool *self, uint32_t seen) {
    for (uint64_t began = vl_clock(); vl_clock() - began < SPIN_NANOSECONDS; vl_thread_yield())
        if (atomic_load_explicit(&self->posts, memory_order_relaxed) != seen)
            return;
    atomic_fetch_add(&self->sleepers, 1);
    if (atomic_load(&self->posts) == seen || !take_sleepers(self, 1))
        vl_semaphore_wait(&self->wakeups);
}

static void help(volley_pool *self, size_t index, uint32_t seat) {
    board *posted = &self->boards[index];
    share *shares = shares_of(self, index);
    uint32_t own_share = seat % self->shares_per_board, slice;
    for (bool first = true; claim_from_any(shares, self->shares_per_board, &own_share, &slice); first = false) {
        if (first)
            wake_for(self, self->placement ? WAKES_EACH : slices_left(shares));
        vl_job_run_claimed(posted->job, slice);
        if (atomic_fetch_sub_explicit(&posted->unfinished, 1, memory_order_acq_rel) == (CALLER_SLEEPS | 1))
            vl_semaphore_post(&posted->finished);
    }
}

static void work(system_thread *thread) {
    const worker *me = (const worker *)thread;
    volley_pool *self = me->pool;
    // A thread inherits the mask of the one that made it, which may be pinned.
    vl_allow_processors(&self->processors);
    vl_placement_bind(self->placement, me->seat);
    for (;;) {
        uint32_t seen = atomic_load(&self->posts);
        if (atomic_load(&self->stopping))
            return;
        FOR_EACH_BIT (index, atomic_load_explicit(&self->boards_in_use, memory_order_relaxed))
            help(self, (size_t)index, me->seat);
        wait_for_post(self, seen);
    }
}

// In a forked child this also wipes what the parent's threads were doing.
static void start_workers(volley_pool *self) {
    atomic_store(&self->boards_in_use, 0);
    atomic_store(&self->sleepers, 0);
    deal_slices(self->shares, BOARDS * self->shares_per_board, 0);
    (void)vl_usable_processors(&self->processors);
    for (self->semaphore_count = 0; self->semaphore_count <= BOARDS; self->semaphore_count++)
        if (!vl_semaphore_init(semaphore_at(self, self->semaphore_count)))
            break;
    uint32_t started = 0;
    for (; self->semaphore_count > BOARDS && started + 1 < self->thread_count; started++) {
        self->workers[started] = (worker){.thread.run = work, .pool = self, .seat = started + 1};
        if (!vl_thread_start(&self->workers[started].thread))
            break;
    }
    atomic_store(&self->worker_count, started);
}

// Starts the workers if this process has none yet. While another caller does that, the answer is no.
static bool is_running(volley_pool *self) {
    uint32_t process = vl_process_id();
    if (atomic_load_explicit(&self->running_in, memory_order_acquire) != process) {
        if (atomic_exchange(&self->starting_in, process) == process)
            return false;
        start_workers(self);
        atomic_store_explicit(&self->running_in, process, memory_order_release);
    }
    return true;
}

static bool take_board(volley_pool *self, uint32_t *index) {
    uint32_t in_use = atomic_load_explicit(&self->boards_in_use, memory_order_relaxed);
    static_assert(BOARDS == 32, "A board is a bit of one word");
    do {
        if (in_use == UINT32_MAX)
            return false;
        *index = lowest_bit(~in_use);
    } while (!atomic_compare_exchange_weak(&self->boards_in_use, &in_use, in_use | 1u << *index));
    return true;
}

// A wait that outlasts a slice means that a worker was descheduled in the middle of one. Sleeping frees a core for it.
static void wait_for_slices(board *posted) {
    for (uint64_t began = vl_clock(); vl_clock() - began < SPIN_NANOSECONDS;)
        if (!atomic_load_explicit(&posted->unfinished, memory_order_acquire))
            return;
    if (atomic_fetch_or_explicit(&posted->unfinished, CALLER_SLEEPS, memory_order_acq_rel))
        vl_semaphore_wait(&posted->finished);
}

bool vl_pool_run(volley_pool *pool, volley_job *job) {
    uint32_t index, slice_count = job->current.slice_count, own_share = 0, done = 0;
    assert(slice_count > 1 && slice_count < CALLER_SLEEPS);
    // With no worker there is still the caller to pin.
    if (!is_running(pool) || (volley_pool_thread_count(pool) == 1 && !pool->placement) || !take_board(pool, &index))
        return false;
    board *posted = &pool->boards[index];
    share *shares = shares_of(pool, index);
    // Callers that are at work together cannot all have the first seat.
    placement *seats = index == 0 ? pool->placement : NULL;
    vl_placement_bind(seats, 0);
    posted->job = job;
    atomic_store_explicit(&posted->unfinished, slice_count, memory_order_relaxed);
    deal_slices(shares, pool->shares_per_board, slice_count);
    atomic_fetch_add(&pool->posts, 1);
    wake_for(pool, slice_count - 1);
    for (uint32_t slice; claim_from_any(shares, pool->shares_per_board, &own_share, &slice); done++)
        vl_job_run_claimed(job, slice);
    if (atomic_fetch_sub_explicit(&posted->unfinished, done, memory_order_acq_rel) != done)
        wait_for_slices(posted);
    vl_placement_unbind(seats, 0);
    atomic_fetch_and(&pool->boards_in_use, ~(1u << index));
    return true;
}

volley_status vl_pool_create(const volley_allocator *allocator, uint32_t thread_count, volley_pinning pinning,
                             volley_pool **created) {
    assert(thread_count >= 1 && thread_count <= MAX_THREADS);
    uint32_t shares_per_board = pinning ? thread_count : 1;
    volley_pool *self = vl_allocate_zeroed(allocator, pool_bytes(thread_count, shares_per_board));
    if (!self)
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    atomic_init(&self->references, 1);
    self->allocator = *allocator;
    self->thread_count = thread_count;
    self->shares_per_board = shares_per_board;
    self->shares = (share *)(self + 1);
    self->workers = (worker *)shares_of(self, BOARDS);
    volley_status status =
        pinning ? vl_placement_create(allocator, pinning, thread_count, &self->placement) : VOLLEY_OK;
    if (status)
        volley_pool_release(self);
    else
        *created = self;
    return status;
}

volley_status volley_pool_create(const volley_pool_desc *desc, volley_pool **pool) {
    if (!pool)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    *pool = NULL;
    volley_pool_desc ours;
    volley_allocator allocator;
    TRY(vl_read_sized(&ours, SIZED(volley_pool_desc), desc));
    TRY(vl_choose_allocator(ours.allocator, &allocator));
    TRY(check_threads(ours.thread_count, ours.pinning));
    uint32_t thread_count = ours.thread_count ? ours.thread_count : volley_default_thread_count();
    TRY(vl_pool_create(&allocator, thread_count, ours.pinning, pool));
    (void)is_running(*pool);
    return VOLLEY_OK;
}

void vl_pool_retain(volley_pool *pool) {
    atomic_fetch_add_explicit(&pool->references, 1, memory_order_relaxed);
}

static void stop_workers(volley_pool *self) {
    atomic_store(&self->stopping, true);
    atomic_fetch_add(&self->posts, 1);
    wake(self, MAX_THREADS);
    for (uint32_t i = 0; i < atomic_load(&self->worker_count); i++)
        vl_thread_join(&self->workers[i].thread);
    for (uint32_t i = 0; i < self->semaphore_count; i++)
        vl_semaphore_destroy(semaphore_at(self, i));
}

void volley_pool_release(volley_pool *pool) {
    if (!pool || atomic_fetch_sub_explicit(&pool->references, 1, memory_order_acq_rel) != 1)
        return;
    if (atomic_load(&pool->running_in) == vl_process_id())
        stop_workers(pool);
    volley_allocator allocator = pool->allocator;
    vl_placement_destroy(&allocator, pool->placement);
    vl_release(&allocator, pool, pool_bytes(pool->thread_count, pool->shares_per_board));
}

uint32_t volley_pool_thread_count(const volley_pool *pool) {
    return pool ? atomic_load_explicit(&pool->worker_count, memory_order_relaxed) + 1 : 0;
}
