#include "quartic.h"

LOOP_TEST(the_checkers_pass_what_is_right_and_find_the_wrong_weight, 4) {
    quartic user = {GDN_F32 + _i % 2};
    const gdn_dtype dtype = user.dtype;
    auto check = _i / 2 ? gdn_objective_check_hv : gdn_objective_check_gradient;
    gdn_objective *objective = create_quartic(&user, "examples=3 hv=1");
    const void *w = new_array(dtype, WEIGHTS, quartic_point);
    double error;
    OK(check(objective, nullptr, dtype, WEIGHTS, w, &error, nullptr));
    HOLDS(error < (dtype == GDN_F32 ? 1e-2 : 1e-6));
    for (int trial = 0; trial < 2; trial++) {
        size_t worst;
        user.fault = trial ? NAN : 20;
        OK(check(objective, "rows=2 seed=4", dtype, WEIGHTS, w, &error, &worst));
        HOLDS(error > 0.1 && worst == 3);
    }
    gdn_objective_destroy(objective);
}

TEST(a_check_that_cannot_run_says_why) {
    quartic user = {GDN_F64, .answer = 3};
    gdn_objective *objective = create_quartic(&user, "examples=1");
    const double *w = quartic_point;
    double error;
    FAILS(gdn_objective_check_hv(objective, nullptr, GDN_F64, WEIGHTS, w, &error, nullptr),
          GDN_E_STATE, "hv=1");
    FAILS(gdn_objective_check_gradient(objective, "rows=0", GDN_F64, WEIGHTS, w, &error, nullptr),
          GDN_E_ARGUMENT, "rows=0");
    FAILS(gdn_objective_check_gradient(objective, nullptr, GDN_F64, WEIGHTS, w, &error, nullptr),
          GDN_E_CALLBACK, "returned 3");
    gdn_objective_destroy(objective);
}

static gdn_status forgetful(void *user, gdn_request *request) {
    const double w = *(const double *)gdn_request_weights(request);
    const double count = (double)gdn_request_count(request);
    if (gdn_request_gradient(request))
        *(double *)gdn_request_gradient(request) = count * w;
    if (*(const bool *)user)
        gdn_request_set_loss(request, count * w * w / 2);
    return GDN_OK;
}

TEST(the_commonest_slips_in_a_callback_are_named) {
    gdn_objective *objective;
    bool sets_loss = false;
    FAILS(gdn_objective_create(nullptr, nullptr, GDN_F64, 1, forgetful, &sets_loss, nullptr,
                               &objective),
          GDN_E_ARGUMENT, "how many examples");
    OK(gdn_objective_create(nullptr, "examples=9", GDN_F64, 1, forgetful, &sets_loss, nullptr,
                            &objective));
    double error, w = 2;
    FAILS(gdn_objective_check_gradient(objective, nullptr, GDN_F64, 1, &w, &error, nullptr),
          GDN_E_CALLBACK, "gdn_request_set_loss");
    sets_loss = true;
    FAILS(gdn_objective_check_gradient(objective, nullptr, GDN_F64, 1, &w, &error, nullptr),
          GDN_E_CALLBACK, "not sums");
    gdn_objective_destroy(objective);
}
