# The C API of catclust, as documented in its headers.

from libc.stdint cimport int32_t, int64_t, uint64_t

cdef extern from "catclust/catclust.h" nogil:
    const int CATCLUST_API_VERSION

    ctypedef bint c_bool "bool"

    ctypedef enum catclust_status:
        CATCLUST_OK
        CATCLUST_INVALID
        CATCLUST_NO_MEMORY
        CATCLUST_CANCELLED
        CATCLUST_BAD_CELL

    ctypedef enum catclust_isa:
        CATCLUST_ISA_BEST
        CATCLUST_ISA_PORTABLE
        CATCLUST_ISA_AVX2
        CATCLUST_ISA_NEON
        CATCLUST_ISA_AVX512

    ctypedef struct catclust_options:
        int n_threads
        catclust_isa isa
        int (*poll)(void *user, double progress) noexcept nogil
        void *user

    int catclust_api_version()
    const char *catclust_status_message(catclust_status status)
    bint catclust_isa_available(catclust_isa isa)
    int catclust_default_threads()

    ctypedef enum catclust_role:
        CATCLUST_NUMERIC
        CATCLUST_NOMINAL
        CATCLUST_ASYMMETRIC

    ctypedef struct catclust_column:
        catclust_role role
        int32_t n_levels
        double weight

    ctypedef enum catclust_dtype:
        CATCLUST_UINT8
        CATCLUST_INT8
        CATCLUST_UINT16
        CATCLUST_INT16
        CATCLUST_UINT32
        CATCLUST_INT32
        CATCLUST_UINT64
        CATCLUST_INT64
        CATCLUST_FLOAT32
        CATCLUST_FLOAT64

    ctypedef struct catclust_vector:
        const void *data
        int64_t stride
        catclust_dtype dtype

    ctypedef struct catclust_input:
        catclust_vector values
        double origin
        double unit
        const double *edges
        const int32_t *codes
        int64_t n_codes
        int32_t missing

    ctypedef struct catclust_cell:
        int64_t row
        int64_t column

    ctypedef struct catclust_layout:
        pass

    ctypedef struct catclust_table:
        pass

    catclust_status catclust_layout_create(
        const catclust_column *columns, int64_t n_columns, catclust_layout **layout)
    void catclust_layout_free(catclust_layout *layout)
    int64_t catclust_layout_slots(const catclust_layout *layout)
    int64_t catclust_layout_numbers(const catclust_layout *layout)
    catclust_status catclust_table_create(
        const catclust_layout *layout, const catclust_input *inputs, int64_t n_rows,
        const double *weights, const catclust_options *options, catclust_table **table,
        catclust_cell *bad_cell)
    catclust_status catclust_table_take(
        const catclust_table *table, const int64_t *rows, int64_t n_rows, catclust_table **taken)
    void catclust_table_free(catclust_table *table)
    int64_t catclust_table_rows(const catclust_table *table)
    bint catclust_table_has_gaps(const catclust_table *table)
    catclust_status catclust_table_ranges(const catclust_table *table, double *ranges)
    catclust_status catclust_table_observed(const catclust_table *table, c_bool *observed)

    ctypedef enum catclust_level_term:
        CATCLUST_MISMATCH
        CATCLUST_JACCARD
        CATCLUST_DICE
        CATCLUST_GOODALL
        CATCLUST_OCCURRENCE
        CATCLUST_LIN

    ctypedef enum catclust_finish:
        CATCLUST_SUM
        CATCLUST_MEAN
        CATCLUST_TOTAL
        CATCLUST_ROOT
        CATCLUST_ODDS
        CATCLUST_COSINE

    ctypedef struct catclust_metric_spec:
        catclust_level_term level_term
        catclust_finish finish
        double mismatch_cost
        const double *level_scores
        bint squared
        const double *ranges
        double unrelated
        double ceiling

    ctypedef struct catclust_metric:
        pass

    ctypedef struct catclust_source:
        const catclust_metric *metric
        const catclust_table *rows
        const catclust_table *queries
        const double *matrix
        int64_t n_queries
        int64_t n_rows
        bint condensed
        int64_t *first_unrelated

    catclust_status catclust_metric_create(
        const catclust_layout *layout, const catclust_metric_spec *spec, catclust_metric **metric)
    void catclust_metric_free(catclust_metric *metric)
    int64_t catclust_pair_index(int64_t n, int64_t i, int64_t j)
    catclust_status catclust_pairwise(
        const catclust_source *source, bint condensed, catclust_dtype dtype, void *out,
        const catclust_options *options)

    int64_t catclust_summary_width(const catclust_layout *layout)
    catclust_status catclust_summarise(
        const catclust_table *table, const int32_t *labels, int32_t n_clusters, double *summaries,
        const catclust_options *options)
    catclust_status catclust_summary_add(
        const catclust_layout *layout, double *summary, const double *other, double times)

    ctypedef enum catclust_centre_kind:
        CATCLUST_MODES
        CATCLUST_MEANS
        CATCLUST_HISTOGRAMS

    ctypedef struct catclust_centres:
        catclust_centre_kind kind
        int32_t n_centres
        double *values
        const double *background

    ctypedef enum catclust_start:
        CATCLUST_START_PLUS_PLUS
        CATCLUST_START_CAO
        CATCLUST_START_HUANG
        CATCLUST_START_ROWS
        CATCLUST_START_PARTITION
        CATCLUST_START_SWAP

    ctypedef struct catclust_fit_result:
        double cost
        int32_t n_iterations
        double *summaries

    ctypedef struct catclust_assigner:
        pass

    int64_t catclust_centre_width(const catclust_layout *layout)
    catclust_status catclust_background(
        const catclust_table *table, double *background, const catclust_options *options)
    catclust_status catclust_centres_from_summaries(
        const catclust_layout *layout, const double *summaries, catclust_centres *centres)
    catclust_status catclust_centres_start(
        const catclust_table *table, catclust_start start, uint64_t seed,
        catclust_centres *centres, const catclust_options *options)
    catclust_status catclust_centres_fit(
        const catclust_table *table, int32_t max_iterations, double tolerance,
        catclust_centres *centres, int32_t *labels, catclust_fit_result *result,
        const catclust_options *options)
    catclust_status catclust_assigner_create(
        const catclust_layout *layout, const catclust_centres *centres,
        catclust_assigner **assigner)
    void catclust_assigner_free(catclust_assigner *assigner)
    catclust_status catclust_assign(
        const catclust_assigner *assigner, const catclust_table *table, int32_t *labels,
        double *costs, const catclust_options *options)
    catclust_status catclust_centre_costs(
        const catclust_assigner *assigner, const catclust_table *table, double *costs,
        const catclust_options *options)

    ctypedef enum catclust_linkage_method:
        CATCLUST_SINGLE
        CATCLUST_COMPLETE
        CATCLUST_AVERAGE
        CATCLUST_WITHIN
        CATCLUST_WEIGHTED
        CATCLUST_FLEXIBLE
        CATCLUST_WARD
        CATCLUST_CENTROID
        CATCLUST_MEDIAN

    ctypedef struct catclust_linkage_spec:
        catclust_linkage_method method
        double beta
        const double *weights

    catclust_status catclust_linkage(
        const catclust_source *source, const catclust_linkage_spec *spec, double *tree,
        const catclust_options *options)
    double catclust_linkage_bytes(
        const catclust_source *source, const catclust_linkage_spec *spec)

    ctypedef struct catclust_index:
        pass

    ctypedef struct catclust_search:
        const catclust_index *index
        bint skip_self

    ctypedef struct catclust_neighbours:
        int64_t n_queries
        int64_t *starts
        int64_t *rows
        double *distances

    catclust_status catclust_index_create(
        const catclust_metric *metric, const catclust_table *rows, catclust_index **index,
        const catclust_options *options)
    void catclust_index_free(catclust_index *index)
    catclust_status catclust_nearest(
        const catclust_source *source, const catclust_search *search, int64_t k, int64_t *rows,
        double *distances, const catclust_options *options)
    catclust_status catclust_within(
        const catclust_source *source, const catclust_search *search, double radius,
        catclust_neighbours **neighbours, const catclust_options *options)
    void catclust_neighbours_free(catclust_neighbours *neighbours)

    ctypedef struct catclust_hdbscan_spec:
        double min_cluster_size
        double min_samples
        bint leaves
        bint allow_root

    ctypedef struct catclust_condensed_cluster:
        double birth
        double death
        double size
        double stability
        int32_t parent
        int32_t label

    ctypedef struct catclust_condensed_tree:
        int64_t n_clusters
        catclust_condensed_cluster *clusters
        int32_t *row_clusters
        double *row_lambdas

    catclust_status catclust_dbscan(
        const catclust_source *source, const double *weights, double radius, double min_samples,
        int32_t *labels, c_bool *is_core, const catclust_options *options)
    catclust_status catclust_hdbscan(
        const catclust_source *source, const double *weights, const catclust_hdbscan_spec *spec,
        int32_t *labels, double *strengths, catclust_condensed_tree **tree,
        const catclust_options *options)
    void catclust_condensed_tree_free(catclust_condensed_tree *tree)

    ctypedef enum catclust_medoid_start:
        CATCLUST_MEDOIDS_BUILD
        CATCLUST_MEDOIDS_PLUS_PLUS
        CATCLUST_MEDOIDS_RANDOM

    ctypedef struct catclust_medoid_spec:
        int32_t n_medoids
        const int64_t *given
        int32_t n_given
        catclust_medoid_start first_start
        catclust_medoid_start later_start
        int32_t n_runs
        bint eager
        int32_t max_iterations
        uint64_t seed
        double spare_bytes

    ctypedef struct catclust_medoid_result:
        int32_t n_medoids
        int32_t n_iterations
        double cost

    catclust_status catclust_kmedoids(
        const catclust_source *source, const double *weights, const catclust_medoid_spec *spec,
        int64_t *medoids, int32_t *labels, catclust_medoid_result *result,
        const catclust_options *options)

    catclust_status catclust_silhouette(
        const catclust_source *source, const double *weights, const int32_t *labels,
        int32_t n_clusters, double *silhouettes, double *mean, const catclust_options *options)

    ctypedef struct catclust_classes:
        const catclust_layout *layout
        int32_t n_classes
        double *shares
        double *centres
        double *variances
        double unseen

    ctypedef struct catclust_class_spec:
        int32_t n_classes
        int32_t n_runs
        int32_t max_iterations
        double tolerance
        double smoothing
        uint64_t seed
        const int32_t *start

    ctypedef struct catclust_class_result:
        double log_likelihood
        int32_t n_iterations
        bint converged

    catclust_status catclust_classes_fit(
        const catclust_table *table, const catclust_class_spec *spec, catclust_classes **classes,
        int32_t *labels, catclust_class_result *result, const catclust_options *options)
    void catclust_classes_free(catclust_classes *classes)
    catclust_status catclust_classes_predict(
        const catclust_classes *classes, const catclust_table *table, int32_t *labels,
        double *posteriors, double *log_likelihoods, const catclust_options *options)

    ctypedef struct catclust_visits:
        int64_t n_steps
        const int64_t *rows
        int64_t n_rows

    ctypedef struct catclust_grid:
        int32_t n_rows
        int32_t n_columns
        bint hexagonal

    ctypedef struct catclust_decay:
        double first
        double last

    ctypedef struct catclust_gcs_spec:
        int32_t max_cells
        int32_t insert_every
        int32_t patience
        double winner_rate
        double neighbour_rate
        double decay
        bint counts_errors

    ctypedef struct catclust_network:
        catclust_centres cells
        int32_t n_corners
        int64_t n_simplices
        int32_t *simplices

    catclust_status catclust_som_train(
        const catclust_table *table, catclust_visits visits, catclust_grid grid,
        catclust_decay rate, catclust_decay radius, catclust_centres *units,
        const catclust_options *options)
    catclust_status catclust_som_smooth(
        const catclust_layout *layout, const double *summaries, catclust_grid grid,
        double radius, catclust_centres *units, const catclust_options *options)
    catclust_status catclust_gcs_train(
        const catclust_table *table, catclust_visits visits, const catclust_gcs_spec *spec,
        const catclust_centres *start, catclust_network **network,
        const catclust_options *options)
    void catclust_network_free(catclust_network *network)

    ctypedef enum catclust_value_type:
        CATCLUST_VALUE_NULL
        CATCLUST_VALUE_NUMBER
        CATCLUST_VALUE_INTEGER
        CATCLUST_VALUE_BOOLEAN
        CATCLUST_VALUE_TEXT
        CATCLUST_VALUE_DATE
        CATCLUST_VALUE_DATETIME
        CATCLUST_VALUE_INSTANT
        CATCLUST_VALUE_TIME
        CATCLUST_VALUE_DURATION
        CATCLUST_VALUE_LIST
        CATCLUST_VALUE_PERIOD

    ctypedef struct catclust_value:
        catclust_value_type type
        int32_t nanoseconds
        double number
        int64_t integer
        const char *text
        const catclust_value *items
        int64_t length

    catclust_value catclust_null()
    catclust_value catclust_number(double number)
    catclust_value catclust_integer(int64_t integer)
    catclust_value catclust_boolean(c_bool is_true)
    catclust_value catclust_text(const char *text)
    catclust_value catclust_list(const catclust_value *items, int64_t length)

    ctypedef struct catclust_model:
        pass

    ctypedef struct catclust_error:
        int64_t row
        int64_t column
        char message[256]

    struct ArrowSchema:
        pass

    struct ArrowArray:
        pass

    catclust_status catclust_model_load(
        const char *path, catclust_model **model, catclust_error *error)
    catclust_status catclust_model_load_memory(
        const void *content, int64_t n_bytes, catclust_model **model, catclust_error *error)
    void catclust_model_free(catclust_model *model)
    const char *catclust_model_method(const catclust_model *model)
    int32_t catclust_model_clusters(const catclust_model *model)
    int64_t catclust_model_columns(const catclust_model *model)
    const char *catclust_model_column_name(const catclust_model *model, int64_t column)
    catclust_status catclust_model_predict(
        const catclust_model *model, const char *const *names, const catclust_value *values,
        int64_t n_values, int32_t *label, catclust_error *error)
    catclust_status catclust_model_predict_arrow(
        const catclust_model *model, const ArrowSchema *schema, const ArrowArray *array,
        int32_t *labels, const catclust_options *options, catclust_error *error)
