/* Lanczos's method. It grows an orthonormal basis V, each new vector being what is left of H times
 * an earlier one. With T = VᵀHV over the vectors multiplied so far, and C their products' share of
 * those still waiting, an eigenpair (λ, u) of T gives
 *
 *     v = Vu          ‖Hv − λv‖ = ‖Cu‖
 *
 * It starts from as many random vectors as are wanted at one end, so that a repeated eigenvalue is
 * found as often as it occurs (Ruhe 1979). A full basis is cut back to the best v at each end (Wu
 * and Simon 2000), which bounds the memory. */
#include "solve/spectrum.h"

#include "base/random.h"
#include "objective/objective.h"

#include <string.h>

enum { TOP, BOTTOM, CURVATURE, ROWS, TOLERANCE, PRODUCTS, BASIS, SEED };
enum { MOST_AT_ONE_END = 32, TILE = 1024 };

static const gdn_option options[] = {
    [TOP] = {"top", 1, 0, MOST_AT_ONE_END, GDN_WHOLE, "how many of the largest eigenvalues"},
    [BOTTOM] = {"bottom", 1, 0, MOST_AT_ONE_END, GDN_WHOLE,
                "how many of the smallest, which take longer"},
    [CURVATURE] = {"curvature", 0, 0, 1, GDN_CHOICE, "the matrix", "hessian|gauss_newton"},
    [ROWS] = {"rows", -1, 1, GDN_WHOLE_MAX, GDN_WHOLE,
              "the size of a random sample of the examples", "all"},
    [TOLERANCE] = {"tolerance", -1, 0, 1, GDN_BELOW,
                   "the largest residual, as a share of the largest |eigenvalue|; auto is 1e-6, or "
                   "1e-4 in float32",
                   "auto"},
    [PRODUCTS] = {"products", 1000, 1, GDN_WHOLE_MAX, GDN_WHOLE, "the most products Hv"},
    [BASIS] = {"basis", 24, 2, 256, GDN_WHOLE,
               "arrays of n to work in, beside four for each eigenvalue"},
    [SEED] = {"seed", 0, 0, GDN_WHOLE_MAX, GDN_WHOLE, "chooses the sample and the first vectors"},
    {}};

const gdn_family gdn_spectrum_family = {"spectrum", "The Hessian's extreme eigenvalues.", options,
                                        nullptr};

struct gdn_spectrum {
    gdn_handle handle;
    gdn_settings settings;
    gdn_dtype dtype;
    size_t n, top, count, products;
    gdn_stop stop;
    double values[2 * MOST_AT_ONE_END], residuals[2 * MOST_AT_ONE_END];
    void *vectors;
};

typedef struct {
    gdn_spectrum *result;
    gdn_evaluator *evaluator; /* owns the memory below too */
    gdn_request request;
    gdn_random random;
    size_t band, capacity;
    size_t size, multiplied; /* vectors in the basis, and how many of them H has multiplied */
    void *basis, *tiles;
    double *shares;                    /* capacity × capacity: vᵢ·Hvⱼ for j ≤ i, which is T and C */
    double *matrix, *values, *vectors; /* T's eigenproblem */
} lanczos;

static void *basis_at(const lanczos *l, size_t index) {
    return gdn_at(l->result->dtype, l->basis, index * l->result->n);
}

/* Takes the basis out of x, twice, since once leaves rounding errors along it. Returns what share
 * of x's length is left. Unless `column` is NULL, adds to it how much of each vector there was. */
static double orthogonalize(const lanczos *l, void *x, double *column, double *length) {
    const gdn_vector_kernels *vector = l->evaluator->vector;
    const size_t n = l->result->n;
    const double before = vector->norm(n, x);
    for (size_t k = 0; k < 2 * l->size; k++) {
        const size_t i = k % l->size;
        const double share = vector->dot(n, basis_at(l, i), x);
        vector->combine(n, -share, basis_at(l, i), 1, x, x);
        if (column)
            column[i * l->capacity] += share;
    }
    *length = vector->norm(n, x);
    return *length / before;
}

static void append(lanczos *l, const void *x, double length) {
    l->evaluator->vector->scale(l->result->n, 1 / length, x, basis_at(l, l->size++));
}

static void append_random(lanczos *l) {
    void *x = l->request.hv;
    double length;
    do {
        for (size_t i = 0; i < l->result->n; i++)
            gdn_set_element(l->result->dtype, x, i, gdn_random_normal(&l->random));
    } while (!(orthogonalize(l, x, nullptr, &length) > 1e-3));
    append(l, x, length);
}

static gdn_status multiply_next(lanczos *l) {
    gdn_spectrum *result = l->result;
    void *hv = l->request.hv;
    l->request.v = basis_at(l, l->multiplied);
    GDN_TRY(gdn_evaluate(l->evaluator, &l->request));
    GDN_TRY(gdn_check_finite(result->handle.context, "Hv", result->dtype, result->n, hv));
    result->products++;
    double *column = l->shares + l->multiplied++, length;
    const double left = orthogonalize(l, hv, column, &length);
    if (l->size == result->n)
        return GDN_OK;
    if (left > 4 * gdn_dtype_epsilon(result->dtype) && 1 / length < gdn_dtype_max(result->dtype)) {
        column[l->size * l->capacity] = length;
        append(l, hv, length);
    } else {
        append_random(l); /* H leads nowhere new from here */
    }
    return GDN_OK;
}

/* Where the i-th of `count` pairs stands among T's, when the first `top` are from the top. */
static size_t place_of(const lanczos *l, size_t i, size_t top, size_t count) {
    return i < top ? i : l->multiplied - (count - i);
}

/* Row `row` of C, times an eigenvector of T. */
static double coupling(const lanczos *l, size_t row, size_t place) {
    double sum = 0;
    for (size_t j = 0; j < l->multiplied; j++)
        sum += l->shares[row * l->capacity + j] * l->vectors[place * l->multiplied + j];
    return sum;
}

/* Puts the present estimates in the result, and returns whether they meet the tolerance. */
static bool estimate(lanczos *l) {
    gdn_spectrum *result = l->result;
    const size_t m = l->multiplied;
    for (size_t i = 0; i < m; i++)
        for (size_t j = 0; j <= i; j++)
            l->matrix[i * m + j] = l->matrix[j * m + i] = l->shares[i * l->capacity + j];
    gdn_symmetric_eigen(m, l->matrix, l->values, l->vectors);
    const double allowed =
        result->settings.shared[TOLERANCE] * fmax(fabs(l->values[0]), fabs(l->values[m - 1]));
    bool met = true;
    for (size_t i = 0; i < result->count; i++) {
        const size_t place = place_of(l, i, result->top, result->count);
        result->values[i] = l->values[place];
        result->residuals[i] = 0;
        for (size_t row = m; row < l->size; row++)
            result->residuals[i] = hypot(result->residuals[i], coupling(l, row, place));
        met &= result->residuals[i] <= allowed;
    }
    return met;
}

/* Overwrites the start of the basis with v = Vu for `count` pairs. */
static void form_vectors(const lanczos *l, size_t top, size_t count) {
    const gdn_dtype dtype = l->result->dtype;
    for (size_t first = 0; first < l->result->n; first += TILE) {
        const size_t length = gdn_min_size(TILE, l->result->n - first);
        for (size_t i = 0; i < count; i++) {
            const double *u = l->vectors + place_of(l, i, top, count) * l->multiplied;
            void *tile = gdn_at(dtype, l->tiles, i * TILE);
            l->evaluator->vector->fill(length, 0, tile);
            for (size_t j = 0; j < l->multiplied; j++)
                l->evaluator->vector->combine(length, u[j], gdn_at(dtype, basis_at(l, j), first), 1,
                                              tile, tile);
        }
        for (size_t i = 0; i < count; i++)
            memcpy(gdn_at(dtype, basis_at(l, i), first), gdn_at(dtype, l->tiles, i * TILE),
                   length * gdn_dtype_size(dtype));
    }
}

/* Keeps the pairs that are wanted and half of the rest, those nearest to the wanted ends. */
static void cut_back(lanczos *l) {
    const gdn_spectrum *result = l->result;
    const size_t kept = (l->multiplied + result->count) / 2, waiting = l->size - l->multiplied;
    const size_t top = kept * result->top / result->count;
    form_vectors(l, top, kept);
    memmove(basis_at(l, kept), basis_at(l, l->multiplied),
            waiting * result->n * gdn_dtype_size(result->dtype));

    double *shares = l->matrix;
    memset(shares, 0, l->capacity * l->capacity * sizeof *shares);
    for (size_t i = 0; i < kept; i++) {
        const size_t place = place_of(l, i, top, kept);
        shares[i * l->capacity + i] = l->values[place];
        for (size_t row = 0; row < waiting; row++)
            shares[(kept + row) * l->capacity + i] = coupling(l, l->multiplied + row, place);
    }
    l->matrix = l->shares;
    l->shares = shares;
    l->multiplied = kept;
    l->size = kept + waiting;
}

static gdn_status iterate(lanczos *l) {
    gdn_spectrum *result = l->result;
    while (l->size < l->band)
        append_random(l);
    while (result->stop == GDN_RUNNING) {
        GDN_TRY(multiply_next(l));
        const bool whole = l->multiplied == result->n;
        const bool spent = (double)result->products >= result->settings.shared[PRODUCTS];
        const bool full = l->size == l->capacity && l->size < result->n;

        /* At first a lone eigenvalue among very many can hide under the tolerance. */
        const bool ripe = result->products >= 8 * l->band;
        const size_t interval = gdn_max_size(l->band, l->size * l->size / 1024); /* T costs size³ */
        if (!whole && !spent && !full && !(ripe && result->products % interval == 0))
            continue;
        if (estimate(l) && (ripe || whole))
            result->stop = GDN_STOP_CONVERGED;
        else if (spent)
            result->stop = GDN_STOP_LIMIT;
        else if (full)
            cut_back(l);
    }
    form_vectors(l, result->top, result->count);
    memcpy(result->vectors, l->basis, result->count * result->n * gdn_dtype_size(result->dtype));
    return GDN_OK;
}

static gdn_status own_memory(lanczos *l) {
    gdn_evaluator *owner = l->evaluator;
    const size_t n = l->result->n, element = gdn_dtype_size(l->result->dtype);
    GDN_OWN(l->result, l->result->vectors, l->result->count * n, element);
    GDN_OWN(owner, l->request.gradient, n, element);
    GDN_OWN(owner, l->request.hv, n, element);
    GDN_OWN(owner, l->basis, l->capacity * n, element);
    GDN_OWN(owner, l->tiles, l->capacity * TILE, element);
    GDN_OWN(owner, l->shares, l->capacity * l->capacity, sizeof(double));
    GDN_OWN(owner, l->matrix, l->capacity * l->capacity, sizeof(double));
    GDN_OWN(owner, l->vectors, l->capacity * l->capacity, sizeof(double));
    GDN_OWN(owner, l->values, l->capacity, sizeof(double));
    const size_t examples = owner->objective->examples;
    if (l->request.count < examples) {
        size_t *rows;
        GDN_OWN(owner, rows, examples, sizeof *rows);
        gdn_random sample = gdn_random_start(l->random.seed, GDN_DRAW_SAMPLE, 0);
        gdn_random_permutation(&sample, examples, rows);
        l->request.rows = rows;
    }
    return GDN_OK;
}

static gdn_status measure(gdn_spectrum *spectrum, gdn_objective *objective, const void *w) {
    double *option = spectrum->settings.shared;
    const size_t n = spectrum->n, top = (size_t)option[TOP], bottom = (size_t)option[BOTTOM];
    spectrum->top = gdn_min_size(top, n);
    spectrum->count = gdn_min_size(top + bottom, n);
    if (spectrum->count == 0 || option[PRODUCTS] < (double)spectrum->count)
        return GDN_FAIL(GDN_E_ARGUMENT, "spectrum: top + bottom must be from 1 to products (%g)",
                        option[PRODUCTS]);
    if (option[TOLERANCE] < 0)
        option[TOLERANCE] = spectrum->dtype == GDN_F32 ? 1e-4 : 1e-6;

    lanczos l = {.result = spectrum,
                 .request = gdn_full_request(objective, w, nullptr),
                 .random = gdn_random_start((uint64_t)option[SEED], GDN_DRAW_PROBE, 0),
                 .band = gdn_min_size(gdn_max_size(top, bottom), n),
                 .capacity = gdn_min_size((size_t)option[BASIS] + 4 * spectrum->count, n)};
    l.request.curvature = option[CURVATURE] ? GDN_CURVATURE_GAUSS_NEWTON : GDN_CURVATURE_HESSIAN;
    if (option[ROWS] > 0)
        l.request.count = gdn_min_size((size_t)option[ROWS], objective->examples);
    GDN_TRY(gdn_evaluator_create(objective, GDN_HV, l.request.count, &l.evaluator));
    gdn_status status = own_memory(&l);
    if (status == GDN_OK)
        status = iterate(&l);
    gdn_release(l.evaluator);
    return status;
}

static gdn_status create(gdn_objective *objective, const char *spec, gdn_dtype dtype, size_t n,
                         const void *w, gdn_spectrum **out) {
    gdn_settings settings;
    GDN_TRY(gdn_settings_parse(&settings, &gdn_spectrum_family, spec));
    GDN_TRY(gdn_objective_check_weights(objective, dtype, n, w));
    gdn_context *context = objective->handle.context;
    GDN_TRY(gdn_check_finite(context, "w", dtype, n, w));
    gdn_spectrum *spectrum = gdn_handle_create(context, sizeof *spectrum, nullptr);
    if (!spectrum)
        return GDN_E_MEMORY;
    spectrum->settings = settings;
    spectrum->dtype = dtype;
    spectrum->n = n;
    GDN_HAND_OVER(measure(spectrum, objective, w), spectrum, out);
}

gdn_status gdn_spectrum_create(gdn_objective *objective, const char *spec, gdn_dtype dtype,
                               size_t n, const void *w, gdn_spectrum **out) {
    GDN_CREATE_ON_RANKS(gdn_ranks_of(objective), create(objective, spec, dtype, n, w, out), out);
}

void gdn_spectrum_destroy(gdn_spectrum *spectrum) {
    gdn_release(spectrum);
}

gdn_status gdn_spectrum_get(const gdn_spectrum *spectrum, const char *key, double *value) {
    GDN_NEED(spectrum);
    const double *option = spectrum->settings.shared;
    const double largest = option[TOP] > 0 ? spectrum->values[0] : (double)NAN;
    const double smallest =
        option[BOTTOM] > 0 ? spectrum->values[spectrum->count - 1] : (double)NAN;
    const gdn_reading readings[] = {
        {"n", (double)spectrum->n},
        {"dtype", spectrum->dtype},
        {"count", (double)spectrum->count},
        {"largest", largest, "the spec says top=0"},
        {"smallest", smallest, "the spec says bottom=0"},
        {"max_lr", largest <= 0 ? (double)INFINITY : 2 / largest, "the spec says top=0"},
        {"stop", spectrum->stop},
        {"products_used", (double)spectrum->products},
        {}};
    return gdn_settings_get(&spectrum->settings, readings, key, value);
}

gdn_status gdn_spectrum_pair(const gdn_spectrum *spectrum, size_t index, double *value,
                             double *residual, gdn_dtype dtype, size_t n, void *vector) {
    GDN_NEED(spectrum);
    if (index >= spectrum->count)
        return GDN_FAIL(GDN_E_ARGUMENT, "there is no eigenvalue %zu among the %zu found", index,
                        spectrum->count);
    if (vector) {
        GDN_TRY(gdn_check_match("spectrum", spectrum->dtype, spectrum->n, dtype, n));
        memcpy(vector, gdn_at(dtype, spectrum->vectors, index * n), n * gdn_dtype_size(dtype));
    }
    if (value)
        *value = spectrum->values[index];
    if (residual)
        *residual = spectrum->residuals[index];
    return GDN_OK;
}
