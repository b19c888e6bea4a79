// Threads and semaphores of the operating system. C11's threads are missing from macOS and MinGW, and have no
// semaphore. The pool needs one because posting it never blocks, whereas signalling a condition variable can wait for a
// thread that has been descheduled.
#ifndef VOLLEY_THREADS_SYSTEM_H
#define VOLLEY_THREADS_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>

#if defined(_WIN32) || !defined(VOLLEY_HAS_THREADS)
typedef void *thread_handle, *semaphore;
#else
#include <pthread.h>
typedef pthread_t thread_handle;
#ifdef __APPLE__
#include <dispatch/dispatch.h>
typedef dispatch_semaphore_t semaphore;
#else
#include <semaphore.h>
typedef sem_t semaphore;
#endif
#endif

typedef struct system_thread {
    thread_handle handle;
    void (*run)(struct system_thread *self);
} system_thread;

// False if the system refuses, as it always does in a build with no threads.
bool vl_thread_start(system_thread *thread);
void vl_thread_join(system_thread *thread);

// Lets a thread that is waiting for this core have it.
void vl_thread_yield(void);

// Never 0, and different in a forked child.
uint32_t vl_process_id(void);

// It starts at 0. False if the system refuses.
bool vl_semaphore_init(semaphore *self);
void vl_semaphore_destroy(semaphore *self);
void vl_semaphore_post(semaphore *self);
void vl_semaphore_wait(semaphore *self);

#endif
