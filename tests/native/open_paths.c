/* The shared library loads a model from a path that is not ASCII, and names a file that is absent.
 *
 *   open_paths MODEL */
#include <stdio.h>
#include <string.h>

#include "catclust/catclust.h"

#define NAME "modèle-模型.catclust"
#ifdef _WIN32
#define CREATE() _wfopen(L"" NAME, L"wb")
#else
#define CREATE() fopen(NAME, "wb")
#endif

int main(int argc, char **argv) {
    FILE *original = argc > 1 ? fopen(argv[1], "rb") : NULL, *copy = CREATE();
    if (!original || !copy) return 2;
    for (int byte; (byte = getc(original)) != EOF;) putc(byte, copy);
    if (fclose(original) || fclose(copy)) return 2;

    catclust_model *model;
    catclust_error error = {0};
    const bool loaded = catclust_model_load(NAME, &model, &error) == CATCLUST_OK;
    printf("%s\n", loaded ? catclust_model_method(model) : error.message);
    catclust_model_free(model);
    const bool refused = catclust_model_load("no " NAME, &model, &error) == CATCLUST_INVALID;
    printf("%s\n", error.message);
    return !(loaded && refused && strstr(error.message, NAME "': No such file"));
}
