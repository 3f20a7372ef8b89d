/* Scores records with a model that Python has saved.
 *
 *   cc score.c -o score $(pkg-config --cflags --libs catclust)
 *   echo "plan=basic spend=12.5 joined=2024-03-31" | ./score model.catclust
 *
 * Each line is a record of name=value fields. Numbers and dates can come as text, since the model
 * knows what each column holds. A column that is left out is missing. */
#include <catclust/catclust.h>
#include <stdio.h>
#include <string.h>

enum { MOST_FIELDS = 256, LONGEST_LINE = 1 << 16 };

static catclust_status score(const catclust_model *model, char *line, catclust_error *error) {
    const char *names[MOST_FIELDS];
    catclust_value values[MOST_FIELDS];
    int n = 0;
    for (char *field = strtok(line, " \n"); field && n < MOST_FIELDS; field = strtok(NULL, " \n")) {
        char *equals = strchr(field, '=');
        if (equals) *equals = '\0';
        names[n] = field;
        values[n++] = equals ? catclust_text(equals + 1) : catclust_null();
    }
    int32_t label;
    const catclust_status status = catclust_model_predict(model, names, values, n, &label, error);
    if (!status) printf("%d\n", (int)label);
    return status;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: score MODEL < RECORDS\n");
        return 2;
    }
    static char line[LONGEST_LINE];
    catclust_model *model;
    catclust_error error;
    catclust_status status = catclust_model_load(argv[1], &model, &error);
    while (!status && fgets(line, sizeof line, stdin)) status = score(model, line, &error);
    if (status) fprintf(stderr, "%s\n", error.message);
    catclust_model_free(model);
    return status != CATCLUST_OK;
}
