// A model of your own in C++: Poisson regression, whose loss on an example is exp(w·x) − y w·x.
// One lambda serves the gradient checker, the trainer, a solver and a survey of the noise.
#include <gdn/gdn.hpp>

#include <array>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <print>
#include <random>
#include <ranges>
#include <span>

namespace {

using point = std::array<double, 3>;

struct example {
    point x;
    double count;
};

double dot(std::span<const double> w, const point &x) {
    return std::inner_product(x.begin(), x.end(), w.begin(), 0.0);
}

std::vector<example> make_data(const point &truth, size_t examples) {
    std::mt19937 random(1);
    std::uniform_real_distribution<double> input(-1, 1);
    std::vector<example> data(examples);
    for (auto &[x, count] : data) {
        x = {input(random), input(random), 1};
        count = std::poisson_distribution<int>(std::exp(dot(truth, x)))(random);
    }
    return data;
}

} // namespace

int main() try {
    const point truth = {1, -0.5, 0.8};
    const std::vector<example> data = make_data(truth, 4000);

    point w = {};
    gdn::objective poisson("examples=4000", w, [&](const gdn::request<double> &batch) {
        const std::span<double> gradient = batch.gradient(); // zeroed, or empty if not wanted
        const double share = 1.0 / batch.count();
        double loss = 0;
        for (size_t i = 0; i < batch.count(); i++) {
            const auto &[x, count] = data[batch.row(i)];
            const double z = dot(batch.weights(), x), rate = std::exp(z);
            loss += share * (rate - count * z);
            for (auto [slope, input] : std::views::zip(gradient, x))
                slope += share * (rate - count) * input;
        }
        return loss;
    });
    const double error = poisson.check_gradient(w).error;
    std::println("the gradient is off by {:.0e}", error);

    gdn::trainer trainer("epochs=3 batch=32", "adam lr=0.05 schedule=cosine", poisson);
    trainer.run(
        [&] { std::println("epoch {}: loss {:.4f}", trainer.get("epoch"), trainer.get("loss")); });
    trainer.result(w);

    gdn::solver polish("lbfgs", w);
    polish.start(w);
    const gdn::stop why = polish.minimize(poisson);
    polish.result(w);
    std::println("lbfgs: {} at {::.2f}", to_string(why), w);
    std::println("ζ there, for batches of 32: {:.3f}",
                 gdn::survey(poisson, "", w).expect("zeta", 32));

    const double miss = std::hypot(w[0] - truth[0], w[1] - truth[1], w[2] - truth[2]);
    return error < 1e-6 && why == gdn::stop::converged && miss < 0.1 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception &failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return EXIT_FAILURE;
}
