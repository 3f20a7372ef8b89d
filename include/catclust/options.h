/* What every call takes (options) and returns (a status). */
#ifndef CATCLUST_OPTIONS_H
#define CATCLUST_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

/* The soversion. It is raised whenever a program built against older headers would break. */
#define CATCLUST_API_VERSION 1

#ifdef CATCLUST_EXPORT /* the attribute that exports a function, in the build of the library */
#define CATCLUST_API CATCLUST_EXPORT extern
#elif defined(__cplusplus)
#define CATCLUST_API extern "C"
#else
#define CATCLUST_API extern
#endif

typedef enum {
    CATCLUST_OK,
    CATCLUST_INVALID,   /* an argument is out of range, or handles have different layouts */
    CATCLUST_NO_MEMORY, /* an allocation failed; nothing is leaked */
    CATCLUST_CANCELLED, /* the poll callback asked to stop; outputs are unspecified */
    CATCLUST_BAD_CELL,  /* a number is infinite or too large to square */
} catclust_status;

typedef enum {
    CATCLUST_ISA_BEST,
    CATCLUST_ISA_PORTABLE,
    CATCLUST_ISA_AVX2,
    CATCLUST_ISA_NEON,
    CATCLUST_ISA_AVX512,
} catclust_isa;

/* A zeroed struct, or a null pointer to one, gives the defaults. */
typedef struct {
    int n_threads; /* 0: catclust_default_threads(); no more than 1024 are used */
    catclust_isa isa;
    /* Called on the calling thread about every 50 ms with the share done; nonzero cancels. */
    int (*poll)(void *user, double progress);
    void *user;
} catclust_options;

/* The CATCLUST_API_VERSION that the library was built with. */
CATCLUST_API int catclust_api_version(void);

/* A sentence for each status, in static storage. */
CATCLUST_API const char *catclust_status_message(catclust_status status);

/* Whether this build has the instruction set and this CPU runs it. */
CATCLUST_API bool catclust_isa_available(catclust_isa isa);

/* OpenMP's current limit for the calling thread, or 1 in a build without OpenMP. */
CATCLUST_API int catclust_default_threads(void);

#endif
