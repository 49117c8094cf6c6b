/* The kinds of penalty and constraint, and the calls that use one alone. */
#include "regularize/regularizer.h"

#include "base/float_mode.h"

#define ALPHA(initial) {"alpha", initial, 0, FLT_MAX, GDN_LIVE, "the strength α"}
#define RADIUS(initial)                                                                            \
    {"radius", initial, 0, FLT_MAX, GDN_LIVE | GDN_ABOVE, "the largest norm allowed"}
#define WIDTH                                                                                      \
    {                                                                                              \
        "width",                                                                                   \
        0,                                                                                         \
        0,                                                                                         \
        GDN_WHOLE_MAX,                                                                             \
        GDN_WHOLE,                                                                                 \
        "columns of the matrix of weights; 0 takes a model's own, or else makes one group"}
#define BY                                                                                         \
    {"by",                                                                                         \
     0,                                                                                            \
     0,                                                                                            \
     0,                                                                                            \
     GDN_CHOICE,                                                                                   \
     "what a group is; auto is a row, but for max_norm on a model a unit's column",                \
     "auto|row|column"}

static const gdn_option shared[] = {
    [GDN_TERM_BIASES] = {"biases", 0, 0, 1, GDN_WHOLE, "in a trainer, act on the biases too"}, {}};

static const gdn_kind kinds[] = {
    [GDN_L2] = {"l2", "Adds (α/2)‖w‖².", (const gdn_option[]){ALPHA(1e-4), {}}},
    [GDN_WEIGHT_DECAY] = {"weight_decay", "Multiplies w by 1 − lr·α, apart from the gradient.",
                          (const gdn_option[]){ALPHA(0.01), {}}},
    [GDN_L1] = {"l1", "Adds α‖w‖₁, by a proximal step, so weights reach exactly 0.",
                (const gdn_option[]){ALPHA(1e-4), {}}},
    [GDN_GROUP_L1] = {"group_l1", "Adds α Σ‖w_group‖, so whole groups reach 0.",
                      (const gdn_option[]){ALPHA(1e-4), WIDTH, BY, {}}},
    [GDN_MAX_NORM] = {"max_norm", "Keeps each ‖w_group‖ within a radius.",
                      (const gdn_option[]){RADIUS(3), WIDTH, BY, {}}},
    [GDN_L1_BALL] = {"l1_ball", "Keeps ‖w‖₁ within a radius.", (const gdn_option[]){RADIUS(1), {}}},
    [GDN_L2_BALL] = {"l2_ball", "Keeps ‖w‖ within a radius.", (const gdn_option[]){RADIUS(1), {}}},
    [GDN_BOX] = {"box", "Keeps each weight between two bounds.",
                 (const gdn_option[]){
                     {"lower", -HUGE_VAL, -HUGE_VAL, FLT_MAX, GDN_LIVE, "the least value allowed"},
                     {"upper", HUGE_VAL, -FLT_MAX, HUGE_VAL, GDN_LIVE, "the most allowed"},
                     {}}}};

static const gdn_kind *kind_at(size_t index) {
    return index < GDN_COUNT(kinds) ? &kinds[index] : nullptr;
}

const gdn_family gdn_regularizer_family = {"regularizer", "Penalties and constraints on weights.",
                                           shared, kind_at};

static gdn_status check_bounds(const gdn_term *term) {
    if (gdn_term_kind_of(term) != GDN_BOX)
        return GDN_OK;
    for (size_t i = 0; i < (term->bounds ? term->count : 1); i++) {
        const double lower = gdn_term_lower(term, i), upper = gdn_term_upper(term, i);
        if (!(lower <= upper && lower < HUGE_VAL && upper > -HUGE_VAL))
            return GDN_FAIL(GDN_E_ARGUMENT, "box: lower=%g and upper=%g leave no room for w[%zu]",
                            lower, upper, i);
    }
    return GDN_OK;
}

gdn_status gdn_term_check(const gdn_term *term, size_t n) {
    GDN_TRY(gdn_check_range(term->first, term->count, n));
    const char *name = gdn_settings_name(&term->settings);
    if (term->count == 0)
        return GDN_FAIL(GDN_E_ARGUMENT, "%s: the range of weights is empty", name);
    const size_t width = gdn_term_width(term);
    if (width && term->count % width)
        return GDN_FAIL(GDN_E_ARGUMENT, "%s: %zu weights are not whole rows of width=%zu", name,
                        term->count, width);
    if (gdn_term_has_groups(term) && !width && term->settings.own[GDN_TERM_BY] == GDN_BY_COLUMN)
        return GDN_FAIL(GDN_E_ARGUMENT, "%s: by=column needs a width", name);
    return check_bounds(term);
}

gdn_status gdn_term_lay(const gdn_regularizer *regularizer, size_t first, size_t count, size_t n,
                        gdn_term *term) {
    GDN_NEED(regularizer);
    *term = regularizer->term;
    if (term->bounds && term->count != count)
        return GDN_FAIL(GDN_E_ARGUMENT, "the box has bounds for %zu weights, but was given %zu",
                        term->count, count);
    term->first = first;
    term->count = count;
    return gdn_term_check(term, n);
}

gdn_status gdn_term_set(gdn_term *term, const char *key, double value) {
    if (term->bounds)
        return GDN_FAIL(GDN_E_STATE, "this box has a bound for each weight, so %.64s has no effect",
                        key ? key : "a key");
    gdn_term changed = *term;
    GDN_TRY(gdn_settings_set(&changed.settings, key, value));
    GDN_TRY(check_bounds(&changed));
    *term = changed;
    return GDN_OK;
}

gdn_status gdn_regularizer_create(gdn_context *context, const char *spec, gdn_regularizer **out) {
    GDN_NEED_OUT(out);
    gdn_term term = {};
    GDN_TRY(gdn_settings_parse(&term.settings, &gdn_regularizer_family, spec));
    GDN_TRY(check_bounds(&term));
    *out = gdn_handle_create(context, sizeof **out, nullptr);
    if (!*out)
        return GDN_E_MEMORY;
    (*out)->term = term;
    return GDN_OK;
}

void gdn_regularizer_destroy(gdn_regularizer *regularizer) {
    gdn_release(regularizer);
}

gdn_status gdn_regularizer_set(gdn_regularizer *regularizer, const char *key, double value) {
    GDN_NEED(regularizer);
    return gdn_term_set(&regularizer->term, key, value);
}

gdn_status gdn_regularizer_get(const gdn_regularizer *regularizer, const char *key, double *value) {
    GDN_NEED(regularizer);
    return gdn_settings_get(&regularizer->term.settings, nullptr, key, value);
}

gdn_status gdn_regularizer_set_bounds(gdn_regularizer *regularizer, gdn_dtype dtype, size_t n,
                                      const void *lower, const void *upper) {
    GDN_NEED(regularizer);
    GDN_TRY(gdn_check_shape(dtype, n));
    gdn_term box = regularizer->term;
    if (gdn_term_kind_of(&box) != GDN_BOX)
        return GDN_FAIL(GDN_E_ARGUMENT, "only a box has bounds, and this is %s",
                        gdn_settings_name(&box.settings));
    box.count = n;
    GDN_OWN(regularizer, box.bounds, 2 * n, sizeof *box.bounds);
    for (size_t i = 0; i < n; i++) {
        box.bounds[i] = lower ? gdn_element(dtype, lower, i) : box.settings.own[GDN_TERM_LOWER];
        box.bounds[n + i] = upper ? gdn_element(dtype, upper, i) : box.settings.own[GDN_TERM_UPPER];
    }
    const gdn_status status = check_bounds(&box);
    gdn_disown(regularizer, status == GDN_OK ? regularizer->term.bounds : box.bounds);
    if (status == GDN_OK)
        regularizer->term = box;
    return status;
}

/* Lays the regularizer over all of the caller's weights, and picks its kernels. */
static gdn_status lay_alone(const gdn_regularizer *regularizer, gdn_dtype dtype, size_t n,
                            const void *w, gdn_term *term, const gdn_term_kernels **kernels) {
    GDN_NEED(w);
    GDN_TRY(gdn_check_shape(dtype, n));
    GDN_TRY(gdn_term_lay(regularizer, 0, n, n, term));
    *kernels = gdn_term_kernels_select(regularizer->handle.context, dtype);
    return gdn_check_finite(regularizer->handle.context, "w", dtype, n, w);
}

gdn_status gdn_regularizer_value(const gdn_regularizer *regularizer, gdn_dtype dtype, size_t n,
                                 const void *w, double *value) {
    GDN_NEED(value);
    gdn_term term;
    const gdn_term_kernels *kernels;
    GDN_TRY(lay_alone(regularizer, dtype, n, w, &term, &kernels));
    GDN_FLOAT_SCOPE;
    *value = kernels->value(&term, w);
    return GDN_OK;
}

gdn_status gdn_regularizer_add_gradient(const gdn_regularizer *regularizer, gdn_dtype dtype,
                                        size_t n, const void *w, void *g) {
    GDN_NEED(g);
    gdn_term term;
    const gdn_term_kernels *kernels;
    GDN_TRY(lay_alone(regularizer, dtype, n, w, &term, &kernels));
    const gdn_term_kind kind = gdn_term_kind_of(&term);
    if (kind != GDN_L2 && kind != GDN_L1 && kind != GDN_GROUP_L1)
        return GDN_FAIL(GDN_E_ARGUMENT, "%s is not a penalty, so it has no gradient; use its prox",
                        gdn_settings_name(&term.settings));
    GDN_FLOAT_SCOPE;
    kernels->add_gradient(&term, w, g);
    return GDN_OK;
}

gdn_status gdn_regularizer_prox(const gdn_regularizer *regularizer, double step, gdn_dtype dtype,
                                size_t n, void *w) {
    gdn_term term;
    const gdn_term_kernels *kernels;
    GDN_TRY(lay_alone(regularizer, dtype, n, w, &term, &kernels));
    if (!(step >= 0 && step <= (double)FLT_MAX))
        return GDN_FAIL(GDN_E_ARGUMENT, "step is %g, but must be finite and not negative", step);
    GDN_FLOAT_SCOPE;
    kernels->prox(&term, step, w);
    return GDN_OK;
}
