// Lambdas as callbacks: what they are given, who owns them, and where their exceptions go.
#include "testing.hpp"

#include <condition_variable>
#include <functional>
#include <future>
#include <thread>

namespace {

// Not a std::exception, so only the object itself can have come back.
struct mishap {
    int number;
};

template <typename Call>
int number_thrown_by(const Call &call) {
    try {
        call();
    } catch (const mishap &caught) {
        return caught.number;
    }
    return 0;
}

// The mean of (w₀ − i)²/2 + 3w₁²/2 over examples i. Its Hessian is diag(1, 3), and over i = 0 to 3
// its minimum is (1.5, 0), with σ² = 1.25.
double bowl(const gdn::request<double> &batch) {
    const auto w = batch.weights(), v = batch.direction();
    double loss = 0, slope = 0;
    for (size_t i = 0; i < batch.count(); i++) {
        const double miss = w[0] - batch.row(i);
        loss += miss * miss / 2 / batch.count();
        slope += miss / batch.count();
        if (!batch.norms().empty())
            batch.norms()[i] = miss * miss + 9 * w[1] * w[1];
    }
    if (const auto g = batch.gradient(); !g.empty())
        g[0] = slope, g[1] = 3 * w[1];
    if (const auto hv = batch.hv(); !hv.empty())
        hv[0] = v[0], hv[1] = 3 * v[1];
    return loss + 1.5 * w[1] * w[1];
}

gdn::objective make_bowl() {
    return {"examples=4 hv=1 norms=1", doubles(2), bowl};
}

void an_objective_answers_requests() {
    gdn::objective loss = make_bowl();
    loss.add_segment("mean", 1, 1, true);
    loss.add_segment("rest", 1, 1);
    const auto parts = loss.segments();
    EXPECT(parts.size() == 2 && parts[0].is_bias && parts[1].name == "rest" && parts[1].first == 1);

    const doubles w = {0, 1};
    const std::vector<size_t> last = {3}, none;
    doubles g(2), hv(2);
    EXPECT(near(loss.evaluate(w), 3.25) && near(loss.subset(last).evaluate(w), 6));
    EXPECT(near(loss.evaluate(w, g, {last}), 6) && near(g, {-3, 3}));
    EXPECT(near(loss.hv(w, doubles{2, 2}, g, hv), 3.25) && near(g, {-1.5, 3}) && near(hv, {2, 6}));
    EXPECT(loss.check_gradient(w).error < 1e-6 && loss.check_hv(w).error < 1e-6);
    EXPECT_FAILS(GDN_E_ARGUMENT, "no rows", loss.evaluate(w, g, {none}));

    gdn::objective echo("examples=1 random=1", w, [](const auto &batch) {
        return batch.training() && batch.worker() == 0 ? static_cast<double>(batch.key()) : -1;
    });
    EXPECT(echo.evaluate(w) == -1 && echo.evaluate(w, {}, {std::nullopt, 7}) == 7);
    gdn::objective last_row("examples=9", w, [](const auto &batch) { return batch.rows().back(); });
    EXPECT(last_row.evaluate(w, {}, {std::vector<size_t>{8, 2, 5}}) == 5);
}

void a_plain_function_is_checked_and_minimised() {
    floats w(2), g(2);
    float slip = 1;
    const auto function = [&](auto x, auto gradient) {
        gradient[0] = 2 * (x[0] - 1), gradient[1] = 2 * (x[1] - 2) + slip;
        return (x[0] - 1) * (x[0] - 1) + (x[1] - 2) * (x[1] - 2);
    };
    gdn::objective loss("", w, function);
    const auto [error, worst] = loss.check_gradient(w);
    EXPECT(error > 0.1 && worst == 1);

    slip = 0;
    gdn::solver lbfgs("lbfgs", w);
    lbfgs.regularize(gdn::regularizer("l2 alpha=2"));
    EXPECT(lbfgs.minimize(loss, [] { return gdn::progress::cancel; }) == gdn::stop::cancelled);
    lbfgs.minimize(loss);
    lbfgs.result(w);
    EXPECT(near(w[0], 0.5, 1e-3) && near(w[1], 1, 1e-3));

    gdn::solver cg("cg", w);
    cg.start(w);
    do
        cg.ask(w);
    while (cg.tell(function(gdn::span(w), gdn::span(g)), g) == gdn::stop::running);
    cg.result(w);
    EXPECT(near(w[0], 1, 1e-3) && near(w[1], 2, 1e-3));
}

void measures_match_the_closed_forms() {
    const gdn::objective loss = make_bowl();
    const doubles w = {0, 1};
    doubles out(2);
    EXPECT(near(gdn::spectrum(loss, "top=1", w).pair(0, out).value, 3, 1e-6));
    EXPECT(near(std::abs(out[1]), 1, 1e-6));

    gdn::survey survey(loss, "replacement=1", w);
    survey.gradient(out);
    EXPECT(near(out, {-1.5, 3}) && near(survey.expect("zeta", 5), 0.25));
    EXPECT(near(survey.measure(5, 2000).get("zeta"), 0.25, 0.05));
    survey.set_reference(doubles{-1.5, 1});
    EXPECT(near(survey.get("gap"), 4));
    survey.set_population(loss.subset(std::vector<size_t>{2, 3}));
    survey.set_penalty(doubles{1.5, 0});
    EXPECT(near(survey.get("gap"), 1) && near(survey.get("gradient_norm2"), 9));

    gdn::flow flow(loss, "", w);
    flow.advance(1);
    flow.weights(out);
    EXPECT(near(out, {1.5 * (1 - std::exp(-1)), std::exp(-3)}, 1e-4));
    const doubles later = {1.5 * (1 - std::exp(-2)), std::exp(-6)};
    flow.approach(later);
    EXPECT(flow.distance(later) < 1e-3);
}

void a_callable_lives_as_long_as_its_last_user() {
    const doubles w(2);
    auto token = std::make_shared<int>();
    const auto move_only = [&] {
        return [token, unique = std::unique_ptr<int>()](const auto &batch) { return bowl(batch); };
    };
    EXPECT_FAILS(GDN_E_ARGUMENT, "'wrong'", gdn::objective("wrong=1", w, move_only()));
    EXPECT(token.use_count() == 1);
    {
        gdn::trainer run("epochs=1", "sgd", gdn::objective("examples=4", w, move_only()));
        EXPECT(run.run() == gdn::stop::limit && token.use_count() == 2);
    }
    EXPECT(token.use_count() == 1);
}

void exceptions_come_out_of_every_call_that_evaluates() {
    doubles w(2);
    int number = 1;
    gdn::objective loss("examples=8", w, [&](const auto &batch) {
        return number ? throw mishap{number++} : bowl(batch);
    });
    gdn::trainer run("epochs=2 batch=2", "sgd", loss);
    const std::function<void()> calls[] = {
        [&] { loss.evaluate(w); },
        [&] { loss.check_gradient(w); },
        [&] { gdn::solver("lbfgs", w).minimize(loss); },
        [&] { gdn::survey(loss, "", w); },
        [&] { gdn::spectrum(loss, "", w); },
        [&] { gdn::flow(loss, "", w).advance(1); },
        [&] { gdn::race(run, "starts=2").run(); },
        [&] { gdn::ensemble(run, "folds members=2"); },
        [&] { gdn::cross_validate({&run, 1}); },
        [&] { run.run(); },
    };
    for (const auto &call : calls) {
        const int expected = number;
        EXPECT(number_thrown_by(call) == expected);
    }

    number = 0;
    EXPECT(number_thrown_by([&] { run.run([] { throw mishap{-1}; }); }) == -1);
    EXPECT(number_thrown_by(
               [&] { gdn::solver("cg", w).minimize(loss, [] { throw mishap{-2}; }); }) == -2);
    EXPECT(run.run() == gdn::stop::limit && run.get("step") == 8);
}

void an_exception_crosses_nested_runs() {
    const doubles w(2);
    gdn::objective inner("", w, [](auto, auto) -> double { throw mishap{5}; });
    gdn::objective outer("", w, [&](auto x, auto g) { return inner.evaluate(x, g); });
    EXPECT(number_thrown_by([&] { outer.evaluate(w); }) == 5);
}

void a_failing_c_callback_is_a_plain_error() {
    const auto refuse = [](void *, size_t, const void *, double *, void *) { return 3; };
    gdn_objective *bare = nullptr;
    gdn::check(
        gdn_objective_create_function(nullptr, "", GDN_F64, 1, refuse, nullptr, nullptr, &bare));
    gdn::objective loss(bare);
    EXPECT_FAILS(GDN_E_CALLBACK, "returned 3", loss.evaluate(doubles(1)));
}

// No task runs on the calling thread.
gdn::context on_fresh_threads() {
    gdn::context context("");
    context.set_parallel_for(2, [](size_t count, auto task) {
        std::vector<std::future<void>> running;
        running.reserve(count);
        for (size_t i = 0; i < count; i++)
            running.push_back(std::async(std::launch::async, task, i));
    });
    return context;
}

void an_exception_on_a_worker_reaches_the_caller() {
    const doubles w(2);
    const auto caller = std::this_thread::get_id();
    const auto only_on_workers = [&](const auto &batch) {
        return std::this_thread::get_id() == caller ? bowl(batch) : throw mishap{9};
    };
    const gdn::context context = on_fresh_threads();
    const gdn::objective loss("examples=8 thread_safe=1", w, only_on_workers, context);
    const gdn::trainer like("epochs=1", "sgd", loss, context);
    EXPECT(number_thrown_by([&] { gdn::ensemble(like, "folds members=4"); }) == 9);
    EXPECT(number_thrown_by([&] { gdn::race(like, "starts=4").run(); }) == 9);
}

void runs_that_share_an_objective_get_their_own_exceptions() {
    const gdn::context pool("threads=2");
    const auto throw_the_start = [](const gdn::request<double> &batch) -> double {
        throw mishap{static_cast<int>(batch.weights()[0])};
    };
    const gdn::objective loss("examples=8 thread_safe=1", doubles(1), throw_the_start, pool);
    const auto all_mine = [&](int mine) {
        gdn::trainer like("epochs=1", "sgd", loss, pool);
        like.set_start(doubles(1, mine));
        for (int round = 0; round < 600; round++)
            if (number_thrown_by([&] { gdn::ensemble(like, "folds members=2"); }) != mine)
                return false;
        return true;
    };
    auto other = std::async(std::launch::async, all_mine, 1);
    EXPECT(all_mine(2) && other.get());
}

void a_parallel_for_may_throw() {
    gdn::context context("");
    context.set_parallel_for(2, [](size_t, auto) { throw mishap{4}; });
    floats x(1 << 22);
    EXPECT(number_thrown_by([&] { gdn::dropout("", context).apply(1, x, x); }) == 4);
}

void the_allocator_is_used_and_may_throw() {
    int blocks = 0;
    bool full = false;
    gdn::context context("");
    context.set_allocator(
        [&](size_t size) {
            if (full)
                throw std::bad_alloc();
            blocks++;
            return ::operator new(size);
        },
        [&](void *block) {
            blocks--;
            ::operator delete(block);
        });
    {
        const gdn::optimizer adam("adam", {GDN_F32, 10}, context);
        EXPECT(blocks > 0);
    }
    full = true;
    EXPECT_FAILS(GDN_E_MEMORY, "memory", gdn::optimizer("adam", {GDN_F32, 10}, context));
    EXPECT(blocks == 0);
}

// An all-reduce between two threads.
class meeting {
public:
    template <typename T>
    void sum(gdn::span<T> values) {
        std::unique_lock<std::mutex> hold(mutex_);
        if (waiting_) {
            T *theirs = static_cast<T *>(std::exchange(waiting_, nullptr));
            for (size_t i = 0; i < values.size(); i++)
                theirs[i] = values[i] += theirs[i];
            rounds_++;
            met_.notify_one();
        } else {
            waiting_ = values.data();
            met_.wait(hold, [&, round = rounds_] { return rounds_ != round; });
        }
    }

private:
    std::mutex mutex_;
    std::condition_variable met_;
    void *waiting_ = nullptr;
    int rounds_ = 0;
};

void ranks_join_their_shards_and_share_failures() {
    meeting place;
    const auto as_rank = [&](size_t rank) {
        gdn::context ranks("");
        ranks.set_all_reduce(rank, 2, [&](auto values) { place.sum(values); });
        const auto rows = rank ? std::vector<size_t>{1, 2, 3} : std::vector<size_t>{0};
        std::optional<gdn::objective> shard;
        ranks.agree([&] { shard = make_bowl().subset(rows); });
        doubles g(2);
        const double loss = gdn::objective::join(ranks, *shard).evaluate(doubles{0, 1}, g);
        try {
            ranks.agree([&] { return rank ? throw std::out_of_range("no such shard") : 0; });
        } catch (const std::exception &failure) {
            const bool own = dynamic_cast<const std::out_of_range *>(&failure) != nullptr;
            return near(loss, 3.25) && near(g, {-1.5, 3}) && own == (rank == 1) &&
                   std::strstr(failure.what(), "no such shard");
        }
        return false;
    };
    auto other = std::async(std::launch::async, as_rank, 1);
    EXPECT(as_rank(0) && other.get());
}

} // namespace

int main() {
    return testing::run({
        CASE(an_objective_answers_requests),
        CASE(a_plain_function_is_checked_and_minimised),
        CASE(measures_match_the_closed_forms),
        CASE(a_callable_lives_as_long_as_its_last_user),
        CASE(exceptions_come_out_of_every_call_that_evaluates),
        CASE(an_exception_crosses_nested_runs),
        CASE(a_failing_c_callback_is_a_plain_error),
        CASE(an_exception_on_a_worker_reaches_the_caller),
        CASE(runs_that_share_an_objective_get_their_own_exceptions),
        CASE(a_parallel_for_may_throw),
        CASE(the_allocator_is_used_and_may_throw),
        CASE(ranks_join_their_shards_and_share_failures),
    });
}
