#include "runtime/system.h"

#include <errno.h>
#include <stdint.h>

#ifdef _WIN32
#include <windows.h>

#include "runtime/arena.h"

double cc_seconds(void) {
    LARGE_INTEGER ticks, per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return (double)ticks.QuadPart / (double)per_second.QuadPart;
}

double cc_thread_seconds(void) { return cc_seconds(); }

FILE *cc_open_file(const char *path) {
    cc_arena arena = {0};
    const int length = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, NULL, 0);
    wchar_t *wide = CC_NEW(&arena, wchar_t, length);
    const bool converted =
        wide && length && MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, length);
    FILE *file = converted ? _wfopen(wide, L"rb") : NULL;
    const int cause = converted ? errno : wide ? EILSEQ : ENOMEM;
    cc_arena_free(arena);
    errno = cause;
    return file;
}

#else
#include <sys/mman.h>
#include <time.h>

static double read_clock(clockid_t id) {
    struct timespec clock;
    clock_gettime(id, &clock);
    return (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
}

double cc_seconds(void) { return read_clock(CLOCK_MONOTONIC); }

double cc_thread_seconds(void) { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

FILE *cc_open_file(const char *path) { return fopen(path, "rb"); }
#endif

void cc_prefer_huge_pages(char *memory, size_t bytes) {
#ifdef MADV_HUGEPAGE
    enum { HUGE_PAGE = 2 << 20 };
    if (bytes < 2 * HUGE_PAGE) return;
    const size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
    madvise(memory + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#else
    (void)memory, (void)bytes;
#endif
}

bool cc_has_threads(void) {
#ifdef _OPENMP
    return true;
#else
    return false;
#endif
}

#if defined(_OPENMP) && !defined(_WIN32)
#include <omp.h>
#include <pthread.h>

/* A forked child inherits libgomp's pool without its threads, and would wait for them for ever.
 * OpenMP lets a pause affect the whole program; libgomp's ends only the forking thread's pool. */
static void release_pool(void) { omp_pause_resource_all(omp_pause_soft); }

/* At load, because another library may start the pool before any call of ours does. */
__attribute__((constructor)) static void guard_forks(void) {
    pthread_atfork(release_pool, NULL, NULL);
}
#endif
