#include "support/cloud.h"
#include "support/rationed.h"

static const double w[] = {1, 2, 3}, g[] = {3, 1, 2};

static gdn_status measure_everything(gdn_context *context) {
    gdn_objective *objective = nullptr;
    gdn_survey *survey = nullptr;
    gdn_noise *noise = nullptr;
    gdn_noise_scale *scale = nullptr;
    gdn_path *path = nullptr;
    gdn_flow *flow = nullptr;
    gdn_status status =
        create_cloud_objective(context, new_cloud(GDN_F64, 9, 3, 1), "", &objective);
    THEN(status, gdn_survey_create(objective, "sample=5", GDN_F64, 3, w, &survey));
    THEN(status, gdn_survey_set_population(survey, objective));
    THEN(status, gdn_survey_measure(survey, 2, 2, &noise));
    THEN(status, gdn_noise_scale_create(context, nullptr, GDN_F64, 3, &scale));
    THEN(status, gdn_path_create(context, nullptr, GDN_F64, 3, &path));
    THEN(status, gdn_flow_create(objective, nullptr, GDN_F64, 3, w, &flow));
    gdn_objective_destroy(objective);
    gdn_survey_destroy(survey);
    gdn_noise_destroy(noise);
    gdn_noise_scale_destroy(scale);
    gdn_path_destroy(path);
    gdn_flow_destroy(flow);
    return status;
}

TEST(the_noise_measures_survive_the_failure_of_each_allocation) {
    fail_each_allocation(measure_everything);
}

TEST(the_hooks_allocate_nothing_however_much_they_see) {
    ration book = {};
    gdn_context *context = rationed_context(&book);
    gdn_objective *objective = cloud_objective(context, new_cloud(GDN_F64, 9, 3, 1), "");
    gdn_noise *noise;
    gdn_noise_scale *scale;
    gdn_path *path;
    gdn_flow *flow;
    OK(gdn_noise_create(context, nullptr, GDN_F64, 3, &noise));
    OK(gdn_noise_scale_create(context, nullptr, GDN_F64, 3, &scale));
    OK(gdn_path_create(context, nullptr, GDN_F64, 3, &path));
    OK(gdn_flow_create(objective, nullptr, GDN_F64, 3, w, &flow));
    const size_t before = book.requests;
    OK(gdn_noise_set_reference(noise, GDN_F64, 3, w));
    for (int i = 0; i < 1000; i++) {
        OK(gdn_noise_add(noise, GDN_F64, 3, g, 4));
        OK(gdn_noise_scale_add(scale, GDN_F64, 3, g, 4));
        OK(gdn_path_add(path, GDN_F64, 3, i % 2 ? w : g, g, 1));
        OK(gdn_flow_advance(flow, i * 0.01));
    }
    HOLDS(book.requests == before);

    book.failing = before + 2;
    FAILS(gdn_noise_split(noise, 2, (size_t[]){1, 2}), GDN_E_MEMORY, "");
    NEAR(GET(noise, noise, "zeta"), 6, 1e-12);
    gdn_objective_destroy(objective);
    gdn_noise_destroy(noise);
    gdn_noise_scale_destroy(scale);
    gdn_path_destroy(path);
    gdn_flow_destroy(flow);
    gdn_context_destroy(context);
}
