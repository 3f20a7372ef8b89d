/* Loads mutated model files, whose checksums are repaired, and scores odd records with whichever
 * are accepted. Then each allocation of a load and its scoring fails in turn.
 *
 *   fuzz_models FOLDER [MUTATIONS OF EACH FILE [SEED]] */
#include <dirent.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "catclust/catclust.h"
#include "scorer/arrow.h"
#include "scorer/sha256.h"

enum { CHECKSUM_AT = 12, LENGTH_AT = 44, JSON_AT = 52, MOST_BYTES = 1 << 17, MOST_COLUMNS = 64 };
enum { BATCH_ROWS = 140 };

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition, __LINE__))

static char path[1024];
static uint64_t state;
static atomic_long n_allocations, n_blocks;
static long fatal;

static void give_up(const char *condition, int line) {
    printf("%s, line %d: %s is false\n", path, line, condition);
    exit(1);
}

void *__real_calloc(size_t count, size_t size);
void __real_free(void *block);

void *__wrap_calloc(size_t count, size_t size) {
    if (++n_allocations == fatal) return NULL;
    n_blocks++;
    return __real_calloc(count, size);
}

void __wrap_free(void *block) {
    n_blocks--;
    __real_free(block);
}

static size_t below(size_t n) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (size_t)(state >> 33) % n;
}

static const double NUMBERS[] = {0, 1, -1, 2, 0.5, 7, 255, 1e-320, 1e139, -1e300, INFINITY, NAN};
static const int64_t INTEGERS[] = {0, 1, -1, 2, 4, 10, 11, 300, INT32_MAX, INT64_MAX, INT64_MIN};
static const char *const TEXTS[] = {"basic", " PLUS", "M",        "yes",  "",    "7",
                                    "x",     "1e999", "12:30:00", "\xff", "n/a", "1970-02-03"};

/* Words of one length that the loader tells apart. */
static const char *const TWINS[][2] = {
    {"\"code\"", "\"sine\""},     {"\"number\"", "\"lookup\""},   {"\"number\"", "\"hurdle\""},
    {"\"cosine\"", "\"number\""}, {"\"items\"", "\"phase\""},     {"\"nominal\"", "\"numeric\""},
    {"\"bin\"", "\"arc\""},       {"\"bin\"", "\"set\""},         {"\"modes\"", "\"means\""},
    {"\"mean\"", "\"odds\""},     {"\"mean\"", "\"root\""},       {"\"tidied\"", "\"parsed\""},
    {"\"date\"", "\"time\""},     {"\"centres\"", "\"medoids\""}, {"\"<f8\"", "\"<i8\""},
    {"\"ranges\"", "\"period\""}, {"\"origin\"", "\"weight\""},   {"true", "null"},
};

static void swap_word(uint8_t *json, size_t length) {
    const char *const *twins = TWINS[below(LENGTH(TWINS))];
    const size_t side = below(2), size = strlen(twins[0]), start = below(length);
    for (size_t i = 0; i < length; i++) {
        const size_t at = (start + i) % length;
        if (at + size > length || json[at] != *twins[side] || memcmp(json + at, twins[side], size))
            continue;
        memcpy(json + at, twins[!side], size);
        return;
    }
}

/* The offset of one of the arrays. Drawing arrays, not bytes, reaches the single numbers too. */
static size_t some_offset(const uint8_t *json, size_t length) {
    for (size_t at = below(length); at + 20 < length; at++)
        if (json[at] == 'o' && !memcmp(json + at, "offset\":", 8))
            return strtoul((const char *)json + at + 8, NULL, 10);
    return 0;
}

static void mutate(uint8_t *bytes, size_t size, size_t length) {
    uint8_t *json = bytes + JSON_AT;
    const size_t n_bytes = size - JSON_AT - length;
    size_t at = below(length);
    uint8_t *word =
        json + length +
        (below(3) ? some_offset(json, length) + 8 * below(1 + 20 * below(2)) : below(n_bytes)) %
            (n_bytes - 8);
    switch (below(12)) {
    case 0: bytes[below(size)] ^= (uint8_t)(1 << below(8)); break;
    case 1: json[at] = (uint8_t)"{}[]\",:\\-0 n"[below(12)]; break;
    case 2:
    case 3:
        while (at + 1 < length && (json[at] < '0' || json[at] > '9')) at++;
        json[at] = (uint8_t)('0' + below(10));
        break;
    case 4:
    case 5: swap_word(json, length); break;
    case 6:
    case 7: memcpy(word, &INTEGERS[below(LENGTH(INTEGERS))], 8); break;
    default: memcpy(word, &NUMBERS[below(LENGTH(NUMBERS))], 8);
    }
}

static catclust_value some_value(void) {
    static catclust_value items[3];
    switch (below(5)) {
    case 0: return catclust_number(NUMBERS[below(LENGTH(NUMBERS))]);
    case 1: return catclust_text(TEXTS[below(LENGTH(TEXTS))]);
    case 2:
        items[below(3)] = catclust_text(TEXTS[below(LENGTH(TEXTS))]);
        return catclust_list(items, (int64_t)below(5) - 1);
    default: {
        static const catclust_value_type TYPES[] = {
            CATCLUST_VALUE_INTEGER, CATCLUST_VALUE_DATE,     CATCLUST_VALUE_INSTANT,
            CATCLUST_VALUE_TIME,    CATCLUST_VALUE_DURATION, CATCLUST_VALUE_PERIOD + 1};
        return (catclust_value){TYPES[below(LENGTH(TYPES))],
                                .integer = INTEGERS[below(LENGTH(INTEGERS))]};
    }
    }
}

/* A record grows by each value that its column takes, so that many reach the rule. */
static catclust_status score_records(const catclust_model *model, int n_tries) {
    const int64_t n = cc_min(catclust_model_columns(model), MOST_COLUMNS);
    const char *names[MOST_COLUMNS];
    catclust_value values[MOST_COLUMNS] = {0};
    for (int64_t j = 0; j < n; j++) names[j] = catclust_model_column_name(model, j);
    for (int i = 0; i < n_tries; i++) {
        const size_t j = below((size_t)n);
        const catclust_value before = values[j];
        values[j] = some_value();
        int32_t label;
        catclust_error error = {0};
        const catclust_status status =
            catclust_model_predict(model, i % 2 ? names : NULL, values, n, &label, &error);
        if (status == CATCLUST_NO_MEMORY) return status;
        REQUIRE(status ? *error.message : label >= -1 && label < catclust_model_clusters(model));
        if (status) values[j] = before;
    }
    return CATCLUST_OK;
}

static void keep_schema(struct ArrowSchema *schema) { (void)schema; }
static void keep_array(struct ArrowArray *array) { (void)array; }

/* Small whole numbers, in the unit that each column takes. */
static catclust_status score_batch(const catclust_model *model) {
    static const char *const FORMATS[] = {"l", "tss:", "tss:", "ttu", "tDs", "l"};
    int64_t cells[BATCH_ROWS];
    uint8_t valid[BATCH_ROWS];
    for (int r = 0; r < BATCH_ROWS; r++) cells[r] = r % 3, valid[r] = (uint8_t)below(256);
    const void *buffers[] = {valid, cells};
    const int64_t n = cc_min(model->n_inputs, MOST_COLUMNS);
    struct ArrowSchema fields[MOST_COLUMNS], *schemas[MOST_COLUMNS];
    struct ArrowArray column = {BATCH_ROWS, -1, 0, 2, .buffers = buffers}, *arrays[MOST_COLUMNS];
    for (int64_t j = 0; j < n; j++) {
        const cc_input *input = &model->inputs[j];
        fields[j] = (struct ArrowSchema){input->has_zone ? "tss:UTC" : FORMATS[input->unit],
                                         catclust_model_column_name(model, j)};
        schemas[j] = &fields[j], arrays[j] = &column;
    }
    const struct ArrowSchema schema = {"+s", .n_children = n, schemas, .release = keep_schema};
    const struct ArrowArray batch = {BATCH_ROWS, .n_children = n, .children = arrays,
                                     .release = keep_array};
    int32_t labels[BATCH_ROWS];
    const catclust_options options = {1, below(2) ? CATCLUST_ISA_BEST : CATCLUST_ISA_PORTABLE};
    const catclust_status status =
        catclust_model_predict_arrow(model, &schema, &batch, labels, &options, NULL);
    for (int r = 0; !status && r < BATCH_ROWS; r++)
        REQUIRE(labels[r] >= -1 && labels[r] < catclust_model_clusters(model));
    return status;
}

/* The content is copied to a block of its own size, so that a sanitizer sees any overrun. */
static bool try_content(const uint8_t *bytes, size_t size) {
    uint8_t *copy = memcpy(malloc(size + !size), bytes, size);
    if (size >= LENGTH_AT)
        cc_sha256(copy + LENGTH_AT, (int64_t)size - LENGTH_AT, copy + CHECKSUM_AT);
    catclust_model *model;
    catclust_error error = {0};
    const catclust_status status = catclust_model_load_memory(copy, (int64_t)size, &model, &error);
    __real_free(copy);
    REQUIRE(status ? status == CATCLUST_INVALID && !model && *error.message : model != NULL);
    if (model) REQUIRE(!score_records(model, 30) && score_batch(model) != CATCLUST_NO_MEMORY);
    catclust_model_free(model);
    REQUIRE(n_blocks == 0);
    return !status;
}

static void inject_faults(void) {
    for (bool struck = true; struck;) {
        fatal++;
        n_allocations = 0;
        state = 0;
        catclust_model *model;
        catclust_status status = catclust_model_load(path, &model, NULL);
        if (!status) status = score_records(model, 4);
        if (!status) status = score_batch(model);
        catclust_model_free(model);
        struck = n_allocations >= fatal;
        /* A chunk of a batch that fails is tried again, and says so even if it then passes. */
        REQUIRE(status == (struck ? CATCLUST_NO_MEMORY : CATCLUST_OK) && n_blocks == 0);
    }
    fatal = 0;
}

static void pass_bad_arguments(void) {
    catclust_model *model, *none;
    catclust_error error;
    int32_t label;
    const catclust_value values[] = {catclust_text("basic"), catclust_text("Plus")};
    const char *twice[] = {"plan", "plan"}, *unnamed[] = {NULL}, *numeric[] = {"other", "age"};
    REQUIRE(!catclust_model_load(path, &model, NULL));
    REQUIRE(catclust_model_load(NULL, &none, NULL) && catclust_model_load(path, NULL, NULL));
    REQUIRE(catclust_model_load(".", &none, &error) && strstr(error.message, "Cannot read '.'"));
    REQUIRE(catclust_model_load_memory(NULL, 0, &none, NULL) == CATCLUST_INVALID);
    REQUIRE(catclust_model_load_memory(path, -1, &none, NULL) == CATCLUST_INVALID);
    REQUIRE(catclust_model_predict(NULL, twice, values, 1, &label, NULL) == CATCLUST_INVALID);
    REQUIRE(catclust_model_predict(model, twice, NULL, 1, &label, NULL) == CATCLUST_INVALID);
    REQUIRE(catclust_model_predict(model, twice, values, 1, NULL, NULL) == CATCLUST_INVALID);
    REQUIRE(catclust_model_predict(model, twice, values, 2, &label, NULL) == CATCLUST_INVALID);
    REQUIRE(catclust_model_predict(model, NULL, values, 2, &label, NULL) == CATCLUST_INVALID);
    REQUIRE(catclust_model_predict(model, unnamed, values, 1, &label, NULL) == CATCLUST_INVALID);
    REQUIRE(catclust_model_predict(model, numeric, values, 2, &label, &error) == CATCLUST_BAD_CELL);
    REQUIRE(!strcmp(catclust_model_column_name(model, error.column), "age") && error.row == 0);
    REQUIRE(!catclust_model_predict(model, numeric, values, 1, &label, NULL) && label == -1);
    REQUIRE(catclust_model_predict_arrow(model, NULL, NULL, &label, NULL, NULL));
    REQUIRE(!catclust_model_column_name(model, -1) && !catclust_model_method(NULL));
    catclust_model_free(model);
}

int main(int argc, char **argv) {
    static uint8_t original[MOST_BYTES], bytes[MOST_BYTES];
    REQUIRE(argc > 1);
    const long n_mutations = argc > 2 ? atol(argv[2]) : 400;
    long n_tried = 0, n_loaded = 0;
    DIR *folder = opendir(argv[1]);
    REQUIRE(folder);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!strstr(entry->d_name, ".catclust")) continue;
        snprintf(path, sizeof path, "%s/%s", argv[1], entry->d_name);
        FILE *file = fopen(path, "rb");
        REQUIRE(file);
        const size_t size = fread(original, 1, MOST_BYTES, file);
        fclose(file);
        REQUIRE(try_content(original, size));
        pass_bad_arguments();
        inject_faults();
        size_t length = 0;
        for (int i = 2; i >= 0; i--) length = length << 8 | original[LENGTH_AT + i];
        state = argc > 3 ? strtoull(argv[3], NULL, 10) : 0;
        for (long i = 0; i < n_mutations; i++, n_tried++) {
            memcpy(bytes, original, size);
            for (size_t n = 1 + below(3); n--;) mutate(bytes, size, length);
            n_loaded += try_content(bytes, below(30) ? size : below(size));
        }
    }
    closedir(folder);
    printf("%ld of %ld mutated files loaded\n", n_loaded, n_tried);
    return !(n_loaded > 0 && n_loaded < n_tried);
}
