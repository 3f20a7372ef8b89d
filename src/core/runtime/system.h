/* All that the core does differently on Linux, macOS and Windows. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* Whether the core was built with OpenMP. */
bool cc_has_threads(void);

/* A clock that never goes back. Its origin is arbitrary. */
double cc_seconds(void);

/* This thread's time on a core. Windows counts that too coarsely, so there it is the clock. */
double cc_thread_seconds(void);

/* Faulting in small pages takes longer than most kernels take to fill them. Only a hint. */
void cc_prefer_huge_pages(char *memory, size_t bytes);

/* Opens a file to read its bytes, or sets errno. On Windows the path is taken as UTF-8. */
FILE *cc_open_file(const char *path);
