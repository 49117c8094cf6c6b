// The wrappers of the array calls, against values worked out by hand.
#include "testing.hpp"

#include <deque>
#include <numeric>
#include <span>

namespace {

using std::is_convertible_v;

static_assert(is_convertible_v<floats &, gdn::mutable_view>);
static_assert(is_convertible_v<double (&)[3], gdn::mutable_view>);
static_assert(is_convertible_v<gdn::span<float>, gdn::mutable_view>);
static_assert(is_convertible_v<const std::array<float, 2> &, gdn::view>);
static_assert(!is_convertible_v<const floats &, gdn::mutable_view>);
static_assert(!is_convertible_v<gdn::span<const float>, gdn::span<float>>);
static_assert(!is_convertible_v<floats &, gdn::span<double>>);
static_assert(!is_convertible_v<std::vector<int> &, gdn::view>);
static_assert(!is_convertible_v<std::deque<float> &, gdn::view>);
static_assert(!is_convertible_v<float *, gdn::view>);
static_assert(!std::is_constructible_v<gdn::mutable_arrays, const std::vector<floats> &>);

static_assert(is_convertible_v<const floats &, gdn::borrowed<gdn::view>>);
static_assert(is_convertible_v<gdn::span<float>, gdn::borrowed<gdn::view>>);
static_assert(!is_convertible_v<floats, gdn::borrowed<gdn::view>>);

static_assert(is_convertible_v<std::span<float>, gdn::mutable_view>);
static_assert(is_convertible_v<std::span<float>, gdn::borrowed<gdn::view>>);
static_assert(is_convertible_v<std::span<float>, gdn::span<const float>>);
static_assert(is_convertible_v<gdn::span<float>, std::span<float>>);
static_assert(std::ranges::view<gdn::span<float>>);

static_assert(!std::is_copy_constructible_v<gdn::optimizer>);
static_assert(std::is_nothrow_move_constructible_v<gdn::optimizer>);
static_assert(std::is_nothrow_move_assignable_v<gdn::optimizer>);

void any_contiguous_range_is_stepped_in_place() {
    std::array<float, 4> w = {1, 2, 3, 4};
    const float g[] = {2, 4};
    gdn::optimizer sgd("sgd lr=0.5", g);
    EXPECT(sgd.get("dtype") == static_cast<double>(GDN_F32));
    sgd.step(gdn::span(w).subspan(2, 2), g);
    sgd.set("lr", 1);
    sgd.step(std::span(w).first(2), g);
    EXPECT(w == std::array<float, 4>{-1, -2, 2, 2});
    EXPECT_FAILS(GDN_E_ARGUMENT, "past the end", gdn::span(w).subspan(3, 2));
}

void failures_throw_their_status_and_message() {
    doubles w = {1, 2}, g = {1, NAN};
    floats narrow(2);
    EXPECT_FAILS(GDN_E_ARGUMENT, "'rate'", gdn::optimizer("adam rate=1", w));
    gdn::optimizer sgd(std::string("sgd lr=") + "1", w);
    EXPECT_FAILS(GDN_E_NONFINITE, "g[1]", sgd.step(w, g));
    EXPECT_FAILS(GDN_E_ARGUMENT, "float32", sgd.step(narrow, narrow));
    EXPECT_FAILS(GDN_E_ARGUMENT, "differ", sgd.step(w, narrow));
    EXPECT_FAILS(GDN_E_ARGUMENT, "differ", sgd.step(w, doubles(1)));
    EXPECT_FAILS(GDN_E_ARGUMENT, "differ", sgd.step(w, doubles()));
    EXPECT_FAILS(GDN_E_ARGUMENT, "'rate'", sgd.try_get("rate"));
    EXPECT(w == doubles{1, 2});
    EXPECT(gdn::error(GDN_E_IO, "").status_name() == std::string("GDN_E_IO"));
}

void handles_move_and_cross_to_c() {
    gdn::optimizer first("sgd lr=0.25", {GDN_F64, 3});
    gdn::optimizer second = std::move(first);
    EXPECT_FAILS(GDN_E_ARGUMENT, "NULL", first.get("lr")); // NOLINT(bugprone-use-after-move)
    gdn_optimizer *bare = second.release();
    gdn::check(gdn_optimizer_set(bare, "lr", 2));
    first = gdn::optimizer(bare);
    EXPECT(first.get("lr") == 2 && !second.native());
}

void separate_arrays_step_as_one() {
    std::vector<doubles> w = {{1, 2}, {3}};
    const doubles g0 = {1, 1}, g1 = {2};
    const gdn::mutable_arrays weights(w);
    gdn::optimizer sgd("sgd lr=1", weights);
    sgd.step_arrays(weights, {g0, g1});
    sgd.step_arrays(weights, {gdn::view(g0, nullptr), g1});
    EXPECT(w[0] == doubles{0, 1} && w[1] == doubles{-1});
    sgd.accumulate_arrays(1, {g0, g1});
    sgd.accumulate(3, doubles{5, 1, 2});
    sgd.step_accumulated_arrays(weights);
    EXPECT(near(w[0], {-4, 0}) && near(w[1], {-3}));
    EXPECT_FAILS(GDN_E_ARGUMENT, "differ", sgd.step_arrays(weights, {g1, g0}));
    EXPECT_FAILS(GDN_E_ARGUMENT, "mixes", gdn::arrays({g0, floats(1)}));

    doubles flat(3);
    sgd.accumulate(2, doubles{1, 2, 3});
    sgd.step_accumulated(flat);
    EXPECT(near(flat, {-1, -2, -3}));
}

void state_and_groups_go_by_range() {
    doubles w(3), tail(2);
    gdn::optimizer heavy("momentum lr=1 beta=0.5 schedule=plateau patience=0 factor=0.5", w);
    EXPECT(heavy.state_names() == std::vector<std::string>{"velocity"});
    heavy.group("frozen=1", 0, 1);
    heavy.write_state("velocity", doubles{2, 4}, 1);
    heavy.step(w, doubles{1, 1, 1});
    EXPECT(w == doubles{0, -2, -3});
    heavy.reset_state("velocity", 1, 1);
    heavy.read_state("velocity", tail, 1);
    EXPECT(tail == doubles{0, 3});
    heavy.remap(1, 1, 2, std::vector<int64_t>{1, -1, 1});
    heavy.read_state("velocity", w, 1);
    EXPECT(w == doubles{3, 0, 3});
    heavy.observe(1);
    heavy.observe(2);
    EXPECT(heavy.get("lr_effective") == 0.5);
}

void smd_and_sparse_steps() {
    doubles w = {1, 1}, v(2), row(2);
    gdn::optimizer smd("smd lr=0.1 normalize=0 guard=0", w);
    smd.step_hv(w, doubles{1, 2}, v);
    smd.direction(v);
    EXPECT(near(w, {0.9, 0.8}) && near(v, {-0.1, -0.2}));

    gdn::optimizer table("sgd lr=1", {GDN_F64, 6});
    table.hold(2, doubles{1, 2, 3, 4, 5, 6});
    const size_t rows[] = {2};
    table.step_sparse(rows, doubles{1, 3});
    table.read_rows("weights", rows, row);
    EXPECT(row == doubles{4, 3});
}

void regularizers_work_alone_and_attached() {
    doubles w = {3, -4}, g(2);
    const gdn::regularizer l2("l2 alpha=2");
    l2.add_gradient(w, g);
    EXPECT(l2.value(w) == 25 && g == doubles{6, -8});
    gdn::optimizer sgd("sgd", w);
    sgd.regularize(l2);
    sgd.regularize(gdn::regularizer("l1 alpha=1"), 1, 1);
    EXPECT(sgd.penalty(w) == 29);

    gdn::regularizer box("box");
    box.set_bounds({}, doubles{1, 1});
    box.prox(1, w);
    EXPECT(w == doubles{1, -4});
}

void dropout_augmentation_and_early_stopping() {
    floats x(1000, 1);
    gdn::dropout("p=0.5").apply(7, x, x);
    const auto kept = std::count(x.begin(), x.end(), 2.0F);
    EXPECT(kept > 400 && kept < 600 && kept + std::count(x.begin(), x.end(), 0.0F) == 1000);

    const gdn::augment jitter("noise=1");
    floats y(1000);
    jitter.apply(1, 10, floats(1000), y);
    EXPECT(near(std::inner_product(y.begin(), y.end(), y.begin(), 0.0), 1000, 200));
    EXPECT_FAILS(GDN_E_ARGUMENT, "whole number of rows", jitter.apply(1, 7, x, y));

    doubles w(1);
    gdn::early_stop patience("patience=1", w);
    EXPECT(!patience.update(1, doubles{5}) && patience.update(2, doubles{6}));
    patience.restore(w);
    EXPECT(w == doubles{5});
}

void zeta_is_the_mean_squared_miss() {
    const doubles one = {1}, zero = {0}, four = {4};
    doubles each(2);
    gdn::noise zeta("", each);
    zeta.split(std::vector<size_t>{1, 1});
    EXPECT(!zeta.try_get("zeta"));
    zeta.set_reference(doubles{9, 9});
    zeta.set_reference_arrays({one, zero});
    zeta.add(doubles{3, 0}, 3);
    zeta.add_arrays({one, four}, 1);
    zeta.read("zeta", each);
    EXPECT(zeta.try_get("zeta") == 7 && zeta.get_range("zeta", 1, 1) == 4 && near(each, {3, 4}));
}

// Each way tells of the same two gradients, 1 and 3, whose unbiased variance is 2.
void the_noise_scale_takes_a_batch_three_ways() {
    const doubles three = {3};
    gdn::noise_scale examples, norms, parts("", three);
    examples.add_examples(doubles{1, 9}, 4);
    norms.add_norms(1, 5, 2, 4);
    parts.add(doubles{1}, 1);
    parts.add_arrays({three}, 1);
    parts.end_batch();
    for (const gdn::noise_scale *scale : {&examples, &norms, &parts})
        EXPECT(near(scale->get("sigma2"), 2));
}

void xi_averages_zeta_along_the_path() {
    const doubles g = {1}, two = {2}, three = {3};
    gdn::path xi("", g);
    xi.add(doubles{0}, g, 0);
    xi.add_inside(doubles{1}, g, 2);
    xi.add_inside_arrays({two}, {g}, 2);
    xi.add_arrays({three}, {g}, 4);
    xi.break_off();
    xi.add(doubles{100}, g, 100);
    EXPECT(near(xi.get("length"), 3) && near(xi.get("xi"), 2));
}

void options_are_listed() {
    const auto lines = gdn::list_options("dropout");
    EXPECT(std::any_of(lines.begin(), lines.end(), [](const gdn::option &line) {
        return line.noun == "dropout" && line.key == "p" && line.default_value == "0.5" &&
               line.live;
    }));
    EXPECT(gdn::list_options().size() > lines.size() && gdn::version()[0] == '1');
}

} // namespace

int main() {
    return testing::run({
        CASE(any_contiguous_range_is_stepped_in_place),
        CASE(failures_throw_their_status_and_message),
        CASE(handles_move_and_cross_to_c),
        CASE(separate_arrays_step_as_one),
        CASE(state_and_groups_go_by_range),
        CASE(smd_and_sparse_steps),
        CASE(regularizers_work_alone_and_attached),
        CASE(dropout_augmentation_and_early_stopping),
        CASE(zeta_is_the_mean_squared_miss),
        CASE(the_noise_scale_takes_a_batch_three_ways),
        CASE(xi_averages_zeta_along_the_path),
        CASE(options_are_listed),
    });
}
