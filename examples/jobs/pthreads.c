// A small job system that drives the non-blocking calls. Each slice that is ready becomes one task, which calls
// volley_job_work once.
#include "frames.h"
#include <pthread.h>

enum { WORKERS = 3 };

typedef struct job_system {
    pthread_t workers[WORKERS];
    pthread_mutex_t lock;
    pthread_cond_t changed;
    volley_job *job;
    uint32_t tasks;
    bool done, stopping;
} job_system;

static void post(volley_job *job, uint32_t slices, void *user) {
    job_system *self = user;
    pthread_mutex_lock(&self->lock);
    self->job = job;
    self->tasks += slices;
    self->done = slices == 0;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

static void on_done(volley_job *job, void *user) {
    post(job, 0, user);
}

static void *work(void *user) {
    job_system *self = user;
    pthread_mutex_lock(&self->lock);
    while (!self->stopping) {
        if (self->tasks == 0) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        volley_job *job = self->job;
        self->tasks--;
        pthread_mutex_unlock(&self->lock);
        (void)volley_job_work(job);
        pthread_mutex_lock(&self->lock);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

// A game would get on with other work here, and not wait.
static void complete(volley_job *job, void *user) {
    job_system *self = user;
    post(job, volley_job_ready_count(job), self);
    pthread_mutex_lock(&self->lock);
    while (!self->done)
        pthread_cond_wait(&self->changed, &self->lock);
    pthread_mutex_unlock(&self->lock);
}

static void stop(void *user) {
    job_system *self = user;
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(self->workers[i], NULL);
}

int main(void) {
    static job_system system = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    for (int i = 0; i < WORKERS; i++)
        if (pthread_create(&system.workers[i], NULL, work, &system) != 0)
            return 1;
    run_frames(&(scheduler){NULL, complete, {sizeof(volley_job_desc), post, on_done, &system}, stop});
    return 0;
}
