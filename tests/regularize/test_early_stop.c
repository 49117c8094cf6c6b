#include "support/support.h"

#include "regularize/early_stop.h"

/* Reports the losses in turn, with the check's number as the weight. Gives the first check that
 * said to stop, or 0. */
static size_t report(gdn_early_stop *early_stop, size_t count, const double *losses) {
    for (size_t i = 0; i < count; i++) {
        const double w = GET(early_stop, early_stop, "checks") + 1;
        int32_t stop;
        OK(gdn_early_stop_update(early_stop, losses[i], GDN_F64, 1, &w, &stop));
        if (stop)
            return (size_t)w;
    }
    return 0;
}

static double restored(const gdn_early_stop *early_stop) {
    double w;
    OK(gdn_early_stop_restore(early_stop, GDN_F64, 1, &w));
    return w;
}

static const struct {
    const char *spec;
    size_t count;
    double losses[8];
    size_t stops_at, best;
} runs[] = {
    {"patience=5", 4, {3, 1, 2, 2}, 0, 2},
    {"patience=2", 5, {3, 1, 2, 2, 0}, 4, 2},
    {"patience=2", 4, {1, 1, 1, 1}, 3, 1},
    {"patience=2", 6, {3, 4, 2, 4, 1, 4}, 0, 5},
    {"patience=2 maximize=1", 4, {-3, -1, -2, -2}, 4, 2},
    {"patience=3", 5, {NAN, 2, NAN, -INFINITY, INFINITY}, 5, 2},
    {"patience=2 min_delta=1", 3, {5, 4.5, 4.25}, 3, 3},
    {"patience=2 min_delta=1", 5, {5, 4.25, 3.5, 2.75, 2}, 0, 5},
};

LOOP_TEST(it_stops_when_patience_runs_out_and_keeps_the_best_weights, COUNT(runs)) {
    gdn_early_stop *early_stop;
    OK(gdn_early_stop_create(nullptr, runs[_i].spec, GDN_F64, 1, &early_stop));
    HOLDS(report(early_stop, runs[_i].count, runs[_i].losses) == runs[_i].stops_at);
    NEAR(restored(early_stop), (double)runs[_i].best, 0);
    NEAR(GET(early_stop, early_stop, "best_check"), (double)runs[_i].best, 0);
    NEAR(GET(early_stop, early_stop, "best_loss"), runs[_i].losses[runs[_i].best - 1], 0);
    gdn_early_stop_destroy(early_stop);
}

TEST(more_patience_lets_a_stopped_run_go_on) {
    gdn_early_stop *early_stop;
    OK(gdn_early_stop_create(nullptr, "patience=1", GDN_F64, 1, &early_stop));
    HOLDS(report(early_stop, 2, (double[]){1, 2}) == 2);
    OK(gdn_early_stop_set(early_stop, "patience", 3));
    HOLDS(report(early_stop, 3, (double[]){2, 2, 2}) == 4);
    NEAR(GET(early_stop, early_stop, "waited"), 3, 0);
    gdn_early_stop_destroy(early_stop);
}

TEST(a_visited_copy_goes_on_where_the_first_left_off) {
    gdn_early_stop *early_stop, *copy;
    OK(gdn_early_stop_create(nullptr, "patience=3 min_delta=1", GDN_F64, 1, &early_stop));
    HOLDS(report(early_stop, 3, (double[]){9, 5, 4.5}) == 0);
    gdn_state *state;
    OK(gdn_state_create(nullptr, false, &state));
    OK(gdn_early_stop_visit(state, &early_stop));
    gdn_early_stop_destroy(early_stop);
    state->reading = true;
    OK(gdn_early_stop_visit(state, &copy));
    HOLDS(report(copy, 3, (double[]){6, 6, 6}) == 5);
    NEAR(restored(copy), 3, 0);
    gdn_early_stop_destroy(copy);
    gdn_release(state);
}

TEST(early_stopping_refuses_what_it_cannot_answer) {
    gdn_early_stop *early_stop;
    FAILS(gdn_early_stop_create(nullptr, "patience=0", GDN_F32, 2, &early_stop), GDN_E_ARGUMENT,
          "patience");
    OK(gdn_early_stop_create(nullptr, nullptr, GDN_F32, 2, &early_stop));
    float w[2] = {};
    double value;
    int32_t stop;
    OK(gdn_early_stop_update(early_stop, NAN, GDN_F32, 2, w, &stop));
    FAILS(gdn_early_stop_restore(early_stop, GDN_F32, 2, w), GDN_E_STATE, "no finite loss");
    FAILS(gdn_early_stop_get(early_stop, "best_loss", &value), GDN_E_UNDEFINED, "no finite loss");
    FAILS(gdn_early_stop_update(early_stop, 1, GDN_F64, 2, w, &stop), GDN_E_ARGUMENT, "float64");
    NEAR(GET(early_stop, early_stop, "checks"), 1, 0);
    gdn_early_stop_destroy(early_stop);
}
