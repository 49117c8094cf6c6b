#include "base/sample_options.h"
#include "base/state.h"
#include "support/support.h"

typedef struct {
    gdn_settings settings;
    gdn_dtype dtype;
    size_t n;
    double loss, matrix[6];
    bool flag;
    const char *text;
} sample;

static gdn_status visit_sample(gdn_state *state, sample *self) {
    GDN_TRY(gdn_visit_settings(state, &sample_family, &self->settings));
    GDN_TRY(gdn_visit_shape(state, &self->dtype, &self->n));
    GDN_TRY(gdn_visit_double(state, "loss", &self->loss));
    GDN_TRY(gdn_visit_flag(state, "flag", &self->flag));
    GDN_TRY(gdn_visit_text(state, "text", &self->text));
    GDN_VISIT_WITHIN(state, "inner", gdn_visit_matrix(state, "loss", GDN_F64, 2, 3, self->matrix));
    return GDN_OK;
}

static gdn_state *written(sample *source, bool borrows) {
    *source = (sample){.dtype = GDN_F32, .n = 5, .loss = 0.1, .matrix = {[5] = 6}, true, "note"};
    OK(gdn_settings_parse(&source->settings, &sample_family, "adam lr=0.3 hidden=2,3"));
    gdn_state *state;
    OK(gdn_state_create(nullptr, borrows, &state));
    OK(visit_sample(state, source));
    return state;
}

LOOP_TEST(one_visit_writes_and_reads_and_only_arrays_are_borrowed, 2) {
    sample source, copy = {};
    gdn_state *state = written(&source, _i);
    source.loss = source.matrix[5] = 7;
    state->reading = true;
    OK(visit_sample(state, &copy));
    HOLDS(same_settings(&copy.settings, &source.settings) && copy.dtype == GDN_F32 && copy.n == 5);
    HOLDS(copy.loss == 0.1 && copy.flag && copy.matrix[5] == (_i ? 7 : 6));
    ck_assert_str_eq(copy.text, "note");
    HOLDS(gdn_state_find(state, "inner.loss")->columns == 3);
    gdn_release(state);
}

TEST(reading_refuses_what_does_not_fit) {
    sample source;
    gdn_state *state = written(&source, false);
    state->reading = true;
    double values[6];
    size_t size = 1;
    FAILS(gdn_visit_double(state, "gone", values), GDN_E_FORMAT, "'gone'");
    FAILS(gdn_visit_double(state, "n", values), GDN_E_FORMAT, "wrong type");
    FAILS(gdn_visit_array(state, "inner.loss", GDN_F64, 5, values), GDN_E_FORMAT, "6 values");
    FAILS(gdn_visit_size(state, "n", 4, &size), GDN_E_FORMAT, "limit of 4");
    HOLDS(size == 1);
    FAILS(gdn_visit_settings(state, &gdn_context_family, &source.settings), GDN_E_FORMAT,
          "no context");
    *(size_t *)gdn_state_find(state, "dtype")->data = 0;
    FAILS(visit_sample(state, &source), GDN_E_FORMAT, "shape");
    gdn_release(state);
}

TEST(a_state_takes_many_names_but_each_only_once) {
    gdn_state *state;
    OK(gdn_state_create(nullptr, false, &state));
    for (size_t i = 0; i < 100; i++)
        OK(gdn_visit_size(state, new_text("%zu", i), 99, &i));
    for (size_t i = 0; i < 100; i++)
        HOLDS(*(const size_t *)gdn_state_find(state, new_text("%zu", i))->data == i);
    size_t size = 0;
    FAILS(gdn_visit_size(state, "7", 99, &size), GDN_E_ARGUMENT, "already taken");
    FAILS(gdn_visit_size(state, new_text("%255d", 1), 99, &size), GDN_E_ARGUMENT, "bytes long");
    FAILS(gdn_state_enter(state, new_text("%255d", 1), &size), GDN_E_ARGUMENT, "bytes long");
    gdn_release(state);
}
