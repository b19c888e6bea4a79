#include "threads/system.h"
#include "core/compiler.h"

#if !defined(VOLLEY_HAS_THREADS)
bool vl_thread_start(system_thread *thread) {
    (void)thread;
    return false;
}
void vl_thread_join(system_thread *thread) {
    (void)thread;
}
void vl_thread_yield(void) {}
uint32_t vl_process_id(void) {
    return 1;
}
bool vl_semaphore_init(semaphore *self) {
    (void)self;
    return false;
}
void vl_semaphore_destroy(semaphore *self) {
    (void)self;
}
void vl_semaphore_post(semaphore *self) {
    (void)self;
}
void vl_semaphore_wait(semaphore *self) {
    (void)self;
}

#elif defined(_WIN32)
#include <process.h>
#include <windows.h>

static unsigned __stdcall enter(void *argument) {
    system_thread *thread = argument;
    thread->run(thread);
    return 0;
}

bool vl_thread_start(system_thread *thread) {
    thread->handle = (HANDLE)_beginthreadex(NULL, 0, enter, thread, 0, NULL);
    return thread->handle != NULL;
}
void vl_thread_join(system_thread *thread) {
    (void)WaitForSingleObject(thread->handle, INFINITE);
    (void)CloseHandle(thread->handle);
}
void vl_thread_yield(void) {
    (void)SwitchToThread();
}
uint32_t vl_process_id(void) {
    return GetCurrentProcessId();
}
bool vl_semaphore_init(semaphore *self) {
    *self = CreateSemaphoreW(NULL, 0, MAXLONG, NULL);
    return *self != NULL;
}
void vl_semaphore_destroy(semaphore *self) {
    (void)CloseHandle(*self);
}
void vl_semaphore_post(semaphore *self) {
    (void)ReleaseSemaphore(*self, 1, NULL);
}
void vl_semaphore_wait(semaphore *self) {
    (void)WaitForSingleObject(*self, INFINITE);
}

#else
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/prctl.h>
#endif

static void *enter(void *argument) {
    system_thread *thread = argument;
#ifdef __linux__
    (void)prctl(PR_SET_NAME, "Volley worker");
#endif
    thread->run(thread);
    return NULL;
}

// Signals that are sent to the process are left to the host's threads. Crash handlers and sampling profilers keep
// theirs.
bool vl_thread_start(system_thread *thread) {
    static const int kept[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT, SIGPROF};
    sigset_t blocked, before;
    (void)sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        (void)sigdelset(&blocked, kept[i]);
    (void)pthread_sigmask(SIG_BLOCK, &blocked, &before);
    bool started = pthread_create(&thread->handle, NULL, enter, thread) == 0;
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}
void vl_thread_join(system_thread *thread) {
    (void)pthread_join(thread->handle, NULL);
}
void vl_thread_yield(void) {
    (void)sched_yield();
}
uint32_t vl_process_id(void) {
    return (uint32_t)getpid();
}

#ifdef __APPLE__ // It has no unnamed POSIX semaphores
bool vl_semaphore_init(semaphore *self) {
    *self = dispatch_semaphore_create(0);
    return *self != NULL;
}
void vl_semaphore_destroy(semaphore *self) {
    dispatch_release(*self);
}
void vl_semaphore_post(semaphore *self) {
    (void)dispatch_semaphore_signal(*self);
}
void vl_semaphore_wait(semaphore *self) {
    (void)dispatch_semaphore_wait(*self, DISPATCH_TIME_FOREVER);
}
#else
bool vl_semaphore_init(semaphore *self) {
    return sem_init(self, 0, 0) == 0;
}
void vl_semaphore_destroy(semaphore *self) {
    (void)sem_destroy(self);
}
void vl_semaphore_post(semaphore *self) {
    (void)sem_post(self);
}
void vl_semaphore_wait(semaphore *self) {
    while (sem_wait(self) != 0 && errno == EINTR) {
    }
}
#endif
#endif
