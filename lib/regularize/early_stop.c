/* Early stopping. Two losses are kept apart: the best one, whose weights are kept, and that of the
 * latest gain, which patience is counted from. So a min_delta never costs the best weights, and
 * small improvements add up to a gain. */
#include "regularize/early_stop.h"

#include "base/float_mode.h"

#include <string.h>

enum { PATIENCE, MIN_DELTA, MAXIMIZE };

static const gdn_option options[] = {
    [PATIENCE] = {"patience", 5, 1, GDN_WHOLE_MAX, GDN_WHOLE | GDN_LIVE,
                  "stop after this many checks in a row without gain"},
    [MIN_DELTA] = {"min_delta", 0, 0, DBL_MAX, GDN_LIVE,
                   "a gain is an improvement of more than this"},
    [MAXIMIZE] = {"maximize", 0, 0, 1, GDN_WHOLE, "higher is better, as with accuracy"},
    {}};

const gdn_family gdn_early_stop_family = {
    "early_stop", "Stops when a validation loss no longer improves, and keeps the best weights.",
    options, nullptr};

struct gdn_early_stop {
    gdn_handle handle;
    gdn_settings settings;
    gdn_dtype dtype;
    size_t n;
    size_t checks, best_check, gain_check; /* counted from 1; 0 before there is one */
    double best_loss, gain_loss;
    void *best;
};

static gdn_status create(gdn_context *context, const gdn_settings *settings, gdn_dtype dtype,
                         size_t n, gdn_early_stop **out) {
    gdn_early_stop *self = gdn_handle_create(context, sizeof *self, nullptr);
    if (!self)
        return GDN_E_MEMORY;
    self->settings = *settings;
    self->dtype = dtype;
    self->n = n;
    self->best = gdn_own(self, n, gdn_dtype_size(dtype));
    GDN_HAND_OVER(self->best ? GDN_OK : GDN_E_MEMORY, self, out);
}

gdn_status gdn_early_stop_create(gdn_context *context, const char *spec, gdn_dtype dtype, size_t n,
                                 gdn_early_stop **out) {
    GDN_NEED_OUT(out);
    GDN_TRY(gdn_check_shape(dtype, n));
    gdn_settings settings;
    GDN_TRY(gdn_settings_parse(&settings, &gdn_early_stop_family, spec));
    return create(context, &settings, dtype, n, out);
}

void gdn_early_stop_destroy(gdn_early_stop *early_stop) {
    gdn_release(early_stop);
}

gdn_status gdn_early_stop_set(gdn_early_stop *early_stop, const char *key, double value) {
    GDN_NEED(early_stop);
    return gdn_settings_set(&early_stop->settings, key, value);
}

gdn_status gdn_early_stop_get(const gdn_early_stop *early_stop, const char *key, double *value) {
    GDN_NEED(early_stop);
    const gdn_early_stop *self = early_stop;
    const char *unless = "no finite loss has been reported yet";
    const gdn_reading readings[] = {
        {"n", (double)self->n},
        {"dtype", self->dtype},
        {"checks", (double)self->checks},
        {"waited", (double)(self->checks - self->gain_check)},
        {"best_loss", self->best_check ? self->best_loss : (double)NAN, unless},
        {"best_check", self->best_check ? (double)self->best_check : (double)NAN, unless},
        {}};
    return gdn_settings_get(&self->settings, readings, key, value);
}

static bool beats(const gdn_early_stop *self, double loss, double other, double margin) {
    return (self->settings.shared[MAXIMIZE] ? loss - other : other - loss) > margin;
}

gdn_status gdn_early_stop_update(gdn_early_stop *early_stop, double loss, gdn_dtype dtype, size_t n,
                                 const void *w, int32_t *stop) {
    GDN_NEED(early_stop);
    GDN_NEED(w);
    GDN_NEED(stop);
    gdn_early_stop *self = early_stop;
    GDN_TRY(gdn_check_match("early_stop", self->dtype, self->n, dtype, n));
    GDN_FLOAT_SCOPE;
    const double *option = self->settings.shared;
    const bool first = self->best_check == 0;
    self->checks++;
    if (isfinite(loss) && (first || beats(self, loss, self->best_loss, 0))) {
        self->best_check = self->checks;
        self->best_loss = loss;
        memcpy(self->best, w, n * gdn_dtype_size(dtype));
        if (first || beats(self, loss, self->gain_loss, option[MIN_DELTA])) {
            self->gain_check = self->checks;
            self->gain_loss = loss;
        }
    }
    *stop = self->checks - self->gain_check >= gdn_integer(option[PATIENCE]);
    return GDN_OK;
}

const void *gdn_early_stop_best(const gdn_early_stop *early_stop) {
    return early_stop->best_check ? early_stop->best : nullptr;
}

gdn_status gdn_early_stop_restore(const gdn_early_stop *early_stop, gdn_dtype dtype, size_t n,
                                  void *w) {
    GDN_NEED(early_stop);
    GDN_NEED(w);
    GDN_TRY(gdn_check_match("early_stop", early_stop->dtype, early_stop->n, dtype, n));
    const void *best = gdn_early_stop_best(early_stop);
    if (!best)
        return GDN_FAIL(GDN_E_STATE, "there are no best weights: no finite loss has been reported");
    memcpy(w, best, n * gdn_dtype_size(dtype));
    return GDN_OK;
}

static gdn_status visit_progress(gdn_state *state, gdn_early_stop *self) {
    GDN_TRY(gdn_visit_size(state, "checks", (size_t)GDN_WHOLE_MAX, &self->checks));
    GDN_TRY(gdn_visit_size(state, "best_check", self->checks, &self->best_check));
    GDN_TRY(gdn_visit_size(state, "gain_check", self->best_check, &self->gain_check));
    GDN_TRY(gdn_visit_double(state, "best_loss", &self->best_loss));
    GDN_TRY(gdn_visit_double(state, "gain_loss", &self->gain_loss));
    return gdn_visit_array(state, "best", self->dtype, self->n, self->best);
}

gdn_status gdn_early_stop_visit(gdn_state *state, gdn_early_stop **early_stop) {
    gdn_early_stop blank = {}, *self = state->reading ? &blank : *early_stop;
    if (state->reading)
        *early_stop = nullptr;
    GDN_TRY(gdn_visit_settings(state, &gdn_early_stop_family, &self->settings));
    GDN_TRY(gdn_visit_shape(state, &self->dtype, &self->n));
    if (!state->reading)
        return visit_progress(state, self);
    GDN_TRY(gdn_state_expect(state, "best", blank.dtype, blank.n));
    GDN_TRY(create(state->handle.context, &blank.settings, blank.dtype, blank.n, &self));
    GDN_HAND_OVER(visit_progress(state, self), self, early_stop);
}
