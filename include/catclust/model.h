/* Scoring raw records with a model that Python's `save` wrote. The labels are those of `predict`.
 *
 * Centres, medoids, latent classes, TwoStep and maps can be loaded, and so can a segmentation or a
 * typing tool of those. A loaded model is read-only: any number of threads may score with it. */
#ifndef CATCLUST_MODEL_H
#define CATCLUST_MODEL_H

#include "catclust/options.h"
#include "catclust/value.h"

/* The loader's limits. Every other size is held to the bytes that the file has for it. */
#define CATCLUST_MODEL_MAX_BYTES (INT64_C(1) << 32)
#define CATCLUST_MODEL_MAX_COLUMNS 65536 /* a cycle, or a number with a hurdle, counts twice */
#define CATCLUST_MODEL_MAX_NESTING 16    /* of lists within lists */

typedef struct catclust_model catclust_model;

/* Filled in when a call fails. A pointer to one may be null. */
typedef struct {
    int64_t row, column; /* of a bad cell, among the model's columns; otherwise -1 */
    char message[256];   /* names the cause */
} catclust_error;

/* An unreadable, damaged or unsupported file is CATCLUST_INVALID. On Windows, `path` is UTF-8. */
CATCLUST_API catclust_status catclust_model_load(const char *path, catclust_model **model,
                                                 catclust_error *error);

/* The same for a file's content, which need not outlive the call. */
CATCLUST_API catclust_status catclust_model_load_memory(const void *bytes, int64_t n_bytes,
                                                        catclust_model **model,
                                                        catclust_error *error);
CATCLUST_API void catclust_model_free(catclust_model *model);

/* The estimator's class, such as "KPrototypes". Strings live as long as the model. */
CATCLUST_API const char *catclust_model_method(const catclust_model *model);

/* Every label is below this. */
CATCLUST_API int32_t catclust_model_clusters(const catclust_model *model);

/* The fitted table's columns, ignored ones too. Those of a table without names are "0", "1", ... */
CATCLUST_API int64_t catclust_model_columns(const catclust_model *model);
CATCLUST_API const char *catclust_model_column_name(const catclust_model *model, int64_t column);

/* Labels one record; -1 is noise, or a record with no observed cell.
 *
 * With `names`, one for each value, a column that is left out is missing, and a name that the model
 * lacks is passed over. If `names` is null, the values are the model's columns in order. A value
 * that its column cannot take is CATCLUST_BAD_CELL. */
CATCLUST_API catclust_status catclust_model_predict(const catclust_model *model,
                                                    const char *const *names,
                                                    const catclust_value *values, int64_t n_values,
                                                    int32_t *label, catclust_error *error);

/* Of the Arrow C data interface. Whatever makes the arrays defines these. */
struct ArrowSchema;
struct ArrowArray;

/* Labels each row of a struct array, which is how a record batch is exported. It is not released.
 *
 * Every column in use must be there: by name in any order or, if the model has no names, by
 * position. A column holds nulls, booleans, integers, floats, decimals of up to 128 bits, strings,
 * dates, timestamps, times or durations, or dictionaries or lists of those. The interface does not
 * give the sizes of buffers, so they must be as long as the arrays say. */
CATCLUST_API catclust_status catclust_model_predict_arrow(
    const catclust_model *model, const struct ArrowSchema *schema, const struct ArrowArray *array,
    int32_t *labels, const catclust_options *options, catclust_error *error);

#endif
