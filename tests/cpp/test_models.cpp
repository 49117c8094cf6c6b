// The wrappers of the built-in models, their training, and saving.
#include "testing.hpp"

namespace {

// y = 2x + 1, which a linear model fits exactly.
struct line {
    line() { data.set_targets(1, y); }

    const doubles x = {0, 1, 2, 3, 4, 5}, y = {1, 3, 5, 7, 9, 11};
    gdn::dataset data = gdn::dataset::dense(1, x);
    gdn::model unfitted() const { return {"linear", data}; }
};

void a_model_is_trained_and_predicts() {
    const line truth;
    gdn::model model = truth.unfitted();
    gdn::trainer trainer("epochs=100", "lbfgs", model.objective(truth.data));
    trainer.run();
    trainer.update_model(model);
    EXPECT(!trainer.optimizer() && trainer.objective_value() < 1e-9);
    EXPECT(near(trainer.objective_at(doubles{2, 3}), 2));
    EXPECT(near(model.weights<double>()[0], 2, 1e-4) && model.segments().back().is_bias);
    EXPECT_FAILS(GDN_E_ARGUMENT, "float32", model.weights<float>());

    doubles y(6), sums(6), one(1);
    model.predict(truth.data, y);
    model.activations(truth.data, 1, sums);
    EXPECT(near(y, truth.y, 1e-4) && near(sums, y) && model.score(truth.data, "mse") < 1e-8);

    const testing::scratch_file file;
    model.save(file.name);
    gdn::model loaded = gdn::model::load(file.name);
    loaded.predict_row(doubles{10}, one);
    EXPECT(near(one[0], 21, 1e-3) && std::string(loaded.spec()) == model.spec());
    EXPECT_FAILS(GDN_E_ARGUMENT, "differ", loaded.predict_row(doubles{10}, floats(1)));
}

void example_weights_and_augmentation_reach_the_loss() {
    line truth;
    const doubles only_the_first = {1, 0, 0, 0, 0, 0}, exact = {2, 1};
    const gdn::augment jitter("noise=1");
    truth.data.set_example_weights(only_the_first);
    truth.data.set_augment(&jitter);
    gdn::objective loss = truth.unfitted().objective(truth.data);
    EXPECT(near(loss.evaluate(doubles(2)), 0.5) && loss.evaluate(exact) == 0);
    EXPECT(loss.evaluate(exact, {}, {std::nullopt, 1}) > 0);
}

void a_run_is_cancelled_saved_and_resumed() {
    const line truth;
    const gdn::objective loss = truth.unfitted().objective(truth.data);
    gdn::trainer first("epochs=6 batch=2", "adam", loss);
    first.regularize(gdn::regularizer("l2 alpha=0.1"));
    first.set_validation(loss);
    first.optimizer().value().set("lr", 0.125);
    EXPECT(first.step() == gdn::stop::running && first.get("lr") == 0.125);
    const gdn::stop why = first.run(
        [&] { return first.get("epoch") == 2 ? gdn::progress::cancel : gdn::progress::go_on; });
    EXPECT(std::string(to_string(why)) == "cancelled" && first.get("step") == 6);

    const testing::scratch_file file;
    first.save(file.name);
    gdn::archive archive;
    archive.add("run", first);
    gdn::trainer copies[] = {gdn::trainer::load(file.name, loss, &loss),
                             archive.read_trainer("run", loss, &loss)};
    doubles expected(2), found(2);
    first.run();
    first.weights(expected);
    for (gdn::trainer &copy : copies) {
        copy.run();
        copy.result(found);
        EXPECT(found == expected && copy.get("l2.alpha") == 0.1);
    }
}

void races_ensembles_and_cross_validation() {
    const line truth;
    gdn::model model = truth.unfitted();
    const gdn::objective loss = model.objective(truth.data);
    const gdn::trainer candidates[] = {{"", "sgd lr=0", loss}, {"epochs=100", "lbfgs", loss}};
    const gdn::comparison compared = gdn::cross_validate(candidates, "folds members=3");
    EXPECT(compared.best == 1 && compared.losses[1] < 1e-8 && compared.errors[0] > 0);

    doubles w(2), y(6);
    gdn::race race(candidates[0], "starts=4");
    race.set_start(2, doubles{2, 1});
    EXPECT(race.round() == gdn::stop::running);
    race.run();
    race.result(w);
    EXPECT(race.get("leader") == 2 && w == doubles{2, 1});

    const gdn::ensemble made(candidates[1], "folds members=3");
    gdn::archive archive;
    archive.add("folds", made);
    const gdn::ensemble folds = archive.read_ensemble("folds");
    folds.weights(2, w);
    folds.predict(model, truth.data, y);
    EXPECT(near(w, {2, 1}, 1e-3) && near(y, truth.y, 1e-3));
    EXPECT(folds.score(model, truth.data, "mse") < 1e-6);
    EXPECT(folds.score_held_out(model, truth.data, "mse") < 1e-6);
}

void a_crf_learns_from_sparse_rows() {
    const std::vector<int64_t> offsets = {0, 1, 2, 3, 4}, starts = {0, 2, 4}, too_far = {0, 9, 4};
    const std::vector<int32_t> indices = {0, 1, 1, 0}, labels = {0, 1, 1, 0};
    gdn::dataset data = gdn::dataset::csr_of_ones(GDN_F64, 2, offsets, indices);
    data.set_labels(2, labels);
    data.set_sequences(starts);
    gdn::model crf("crf", data);
    gdn::trainer trainer("epochs=20", "lbfgs", crf.objective(data));
    trainer.run();
    trainer.update_model(crf);
    std::vector<int32_t> found(4);
    crf.classify(data, found);
    const char *const names[] = {"O", "B-NP"};
    EXPECT(found == labels && crf.score_chunks(data, names).f1 == 1);

    const floats values(4, 1), too_few(3, 1);
    EXPECT(gdn::dataset::csr(2, offsets, indices, values).get("rows") == 4);
    EXPECT_FAILS(GDN_E_ARGUMENT, "differ", gdn::dataset::csr(2, offsets, indices, too_few));
    EXPECT_FAILS(GDN_E_ARGUMENT, "past", gdn::dataset::csr(2, too_far, indices, values));
    EXPECT_FAILS(GDN_E_ARGUMENT, "whole number of rows", gdn::dataset::dense(3, values));
}

gdn::schema age_and_job() {
    gdn::schema schema;
    schema.add(gdn::names::columns, "age");
    schema.add(gdn::names::columns, "job");
    schema.add_category("cook");
    schema.add_category("nurse");
    schema.add(gdn::names::targets, "pay");
    schema.write("scale", doubles{10, 1, 1});
    schema.write("target_scale", doubles{100});
    return schema;
}

void a_schema_names_and_scales() {
    const gdn::schema schema = age_and_job();
    EXPECT(schema.find(gdn::names::columns, "job") == 1 && schema.find_input(1, "nurse") == 2);
    EXPECT(schema.input(2).column == 1 && std::string(schema.input(2).category) == "nurse");
    doubles x(3), y = {50};
    schema.read("scale", x);
    schema.scale(3, x);
    EXPECT(near(x, {1, 1, 1}));
    schema.scale_sparse(std::vector<int32_t>{0}, y);
    schema.scale_targets(1, y);
    EXPECT(near(y, {0.05}));
    schema.unscale_targets(1, y);
    EXPECT(near(y, {5}));
}

void a_model_predicts_through_its_schema() {
    const gdn::schema schema = age_and_job();
    const double numbers[] = {40, 0};
    const char *const texts[] = {nullptr, "nurse"};
    doubles x(3), y(1);
    schema.encode({numbers, texts}, x);
    EXPECT(near(x, {4, 0, 1}));
    EXPECT_FAILS(GDN_E_ARGUMENT, "differ", schema.encode({y, texts}, x));

    gdn::dataset data = gdn::dataset::dense(3, x);
    data.set_targets(1, y);
    data.mark_encoded();
    gdn::model model("linear", data);
    EXPECT(!model.schema());
    model.set_schema(&schema);
    EXPECT(std::string(model.schema().value().name(gdn::names::targets, 0)) == "pay");
    model.weights<double>()[0] = 1;
    doubles pay(1);
    model.predict_raw({numbers, texts}, pay);
    EXPECT(near(pay, {400}));
}

void an_archive_saves_arrays_as_they_are_then() {
    floats w(4);
    const std::array<int64_t, 1> count = {7};
    gdn::archive archive;
    archive.add_matrix("w", 2, w);
    archive.add_array("count", count);
    archive.add_text("note", "ζ");
    w[3] = 5;

    const testing::scratch_file file;
    gdn::archive::load_memory(archive.save_memory()).save(file.name);
    const gdn::archive loaded = gdn::archive::load(file.name);
    EXPECT(loaded.names() == std::vector<std::string>{"count", "note", "w"});
    const gdn::item matrix = loaded.describe("w");
    EXPECT(matrix.kind == "array" && matrix.dtype == GDN_F32 && matrix.n == 4 &&
           matrix.columns == 2);
    floats w_back(4);
    int64_t count_back[1];
    loaded.read_array("w", w_back);
    loaded.read_array("count", count_back);
    EXPECT(w_back == w && count_back[0] == 7 && loaded.read_text("note") == "ζ");
    EXPECT_FAILS(GDN_E_IO, "cannot load", gdn::archive::load(file.name + ".absent"));
}

void an_archive_keeps_each_kind_of_handle() {
    const line truth;
    const floats w(3);
    gdn::archive archive;
    archive.add("optimizer", gdn::optimizer("adam lr=0.5", w));
    archive.add("solver", gdn::solver("lbfgs memory=4", w));
    archive.add("model", truth.unfitted());
    archive.add("stop", gdn::early_stop("patience=9", w));
    archive.add("path", gdn::path("", w));
    archive.add("scale", gdn::noise_scale("decay=0.25"));
    EXPECT(archive.read_solver("solver").get("memory") == 4);
    EXPECT(archive.read_model("model").get("n") == 2 && archive.read_path("path").get("n") == 3);
    EXPECT(archive.read_early_stop("stop").get("patience") == 9);
    EXPECT(archive.read_noise_scale("scale").get("decay") == 0.25);

    const testing::scratch_file file;
    archive.read_optimizer("optimizer").save(file.name);
    EXPECT(gdn::optimizer::load(file.name).get("lr") == 0.5);
}

} // namespace

int main() {
    return testing::run({
        CASE(a_model_is_trained_and_predicts),
        CASE(example_weights_and_augmentation_reach_the_loss),
        CASE(a_run_is_cancelled_saved_and_resumed),
        CASE(races_ensembles_and_cross_validation),
        CASE(a_crf_learns_from_sparse_rows),
        CASE(a_schema_names_and_scales),
        CASE(a_model_predicts_through_its_schema),
        CASE(an_archive_saves_arrays_as_they_are_then),
        CASE(an_archive_keeps_each_kind_of_handle),
    });
}
