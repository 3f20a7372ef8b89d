/* Times one record: score_record MODEL CELL... Prints a label and seconds for each form of call. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "catclust/model.h"

enum { MOST_COLUMNS = 64, ROUNDS = 20, CALLS = 2000 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void time_calls(const catclust_model *model, const char *const *names,
                       const catclust_value *values, int n_values) {
    double best = 1;
    int32_t label;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now();
        for (int call = 0; call < CALLS; call++)
            if (catclust_model_predict(model, names, values, n_values, &label, NULL)) exit(1);
        double seconds = (now() - start) / CALLS;
        if (seconds < best) best = seconds;
    }
    printf("%d %g\n", label, best);
}

int main(int argc, char **argv) {
    catclust_model *model;
    int n = argc - 2;
    if (n < 1 || n > MOST_COLUMNS || catclust_model_load(argv[1], &model, NULL)) return 1;
    const char *names[MOST_COLUMNS];
    catclust_value typed[MOST_COLUMNS], texts[MOST_COLUMNS];
    for (int j = 0; j < n; j++) {
        char *end;
        double number = strtod(argv[2 + j], &end);
        names[j] = catclust_model_column_name(model, j);
        texts[j] = catclust_text(argv[2 + j]);
        typed[j] = *end ? texts[j] : catclust_number(number);
    }
    time_calls(model, NULL, typed, n);
    time_calls(model, names, typed, n);
    time_calls(model, names, texts, n);
    catclust_model_free(model);
    return 0;
}
