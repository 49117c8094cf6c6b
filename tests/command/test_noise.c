#include "support/command.h"

/* At w = 0, the bias's gradients are −y: 1, 2, 3 and 6. */
static const char *const four = "x,y\n0,-1\n0,-2\n0,-3\n0,-6\n";

LOOP_TEST(noise_gives_the_closed_form, 2) {
    write_file("t.csv", four);
    const char *run = new_text("noise t.csv --model linear --dtype %s", _i ? "f64" : "f32");
    const json_t *result = result_of("%s --batch 1,2,full", run);
    NEAR(number_in(result, "sigma2"), 3.5, 1e-6);
    NEAR(number_in(result, "gradient_norm2"), 9, 1e-6);
    NEAR(number_in(result, "noise_scale"), 3.5 / 9, 1e-6);
    HOLDS(number_in(result, "seconds") >= 0);
    const json_t *zeta = json_object_get(result, "zeta");
    NEAR(number_in(zeta, "2"), 7.0 / 6, 1e-6);
    HOLDS(json_object_size(zeta) == 3 && number_in(zeta, "4") == 0);
    HOLDS(json_is_null(json_object_get(json_object_get(result, "snr"), "4")));
    zeta = json_object_get(result_of("%s --batch 2 --replacement", run), "zeta");
    NEAR(number_in(zeta, "2"), 1.75, 1e-6);
}

TEST(test_data_gives_the_gap_beside_the_sampling_noise) {
    write_file("t.csv", four);
    write_file("u.csv", "x,y\n0,-8\n0,-8\n");
    const json_t *result = result_of("noise t.csv --model linear --test u.csv --batch 1");
    NEAR(number_in(result, "gap"), 25, 1e-5);
    NEAR(number_in(json_object_get(result, "zeta"), "1"), 3.5, 1e-5);
    NEAR(number_in(json_object_get(result, "test_zeta"), "1"), 28.5, 1e-5);
    SAYS(text_in(result, "advice"), "No batch size removes it");
}

TEST(the_layers_zetas_add_up_to_what_the_formula_expects) {
    write_table("t.csv", RING, 300, 1);
    const json_t *result =
        result_of("noise t.csv --standardize --model \"mlp hidden=8\" --batch 32");
    const json_t *layers = json_object_get(result, "layers");
    HOLDS(json_array_size(layers) == 5);
    IS(text_in(json_array_get(layers, 0), "layer"), "layer1.weights");
    double sum = 0;
    for (size_t i = 0; i < 4; i++)
        sum += number_in(json_array_get(layers, i), "zeta");
    NEAR(sum, number_in(json_array_get(layers, 4), "zeta"), 1e-9);
    NEAR(sum / number_in(json_object_get(result, "zeta"), "32"), 1, 0.4);
}

TEST(a_saved_model_is_measured_at_its_weights_in_either_precision) {
    write_table("t.csv", LINE, 50, 1);
    const json_t *trained = result_of("train t.csv --model linear --standardize --out m");
    for (int bits = 32; bits <= 64; bits += 32) {
        const json_t *result = result_of("noise t.csv --load m --dtype f%d", bits);
        NEAR(number_in(result, "loss"), number_in(trained, "objective"), 1e-4);
        SAYS(text_in(result, "advice"), "near a minimum");
    }
    refuses(2, "as it was in training", "noise t.csv --load m --standardize");
}

TEST(a_sample_estimates_sigma2_within_its_error) {
    write_words("t", 400, 1);
    const json_t *sampled = result_of("noise t --model \"mlp hidden=4\" --sample 100");
    NEAR(number_in(sampled, "sigma2"),
         number_in(result_of("noise t --model \"mlp hidden=4\""), "sigma2"),
         4 * number_in(sampled, "sigma2_error"));
}

static const char *const cases[][2] = {
    {"x,y\n0,1\n0,1\n0,1\n", "there is no noise"},
    {"x,y\n0,1\n0,2\n0,3\n", "noise does not limit training"},
    {"x,y\n0,3\n0,3\n0,3\n0,-1\n0,-1\n0,-1\n", "at a batch size of about 4."},
    {"x,y\n0,1\n0,-1\n", "Noise outweighs signal"}};

LOOP_TEST(the_last_sentences_fit_the_figures, COUNT(cases)) {
    write_file("t.csv", cases[_i][0]);
    SAYS(text_in(result_of("noise t.csv --model linear"), "advice"), cases[_i][1]);
    const char *text = gdn("noise t.csv --model linear").out;
    SAYS(text, "By layer");
    HOLDS(!strstr(text, "nan"));
    IS(text + strlen(text) - 6, "auto.\n");
}

TEST(a_plot_has_zeta_and_snr) {
    write_words("t", 100, 1);
    const outcome ended = gdn("noise t --model logistic --plot p.svg");
    IS(ended.err, "");
    SAYS(read_file("p.svg", nullptr), ">SNR<");
    SAYS(read_file("p.svg", nullptr), ">ζ<");
}
