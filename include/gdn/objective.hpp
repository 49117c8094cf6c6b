// objective.h, solver.h and spectrum.h for C++. Part of gdn.hpp.
#ifndef GDN_OBJECTIVE_HPP
#define GDN_OBJECTIVE_HPP

#include "loop.hpp"

namespace gdn {

// Why a run stopped.
enum class stop : gdn_stop {
    running = GDN_RUNNING,
    limit = GDN_STOP_LIMIT,
    converged = GDN_STOP_CONVERGED,
    stalled = GDN_STOP_STALLED,
    early = GDN_STOP_EARLY,
    cancelled = GDN_STOP_CANCELLED
};

inline const char *to_string(stop why) noexcept {
    return gdn_stop_name(static_cast<gdn_stop>(why));
}

// What a progress callback returns, unless it returns nothing.
enum class progress { go_on, cancel };

enum class curvature : int32_t {
    automatic = GDN_CURVATURE_DEFAULT,
    hessian = GDN_CURVATURE_HESSIAN,
    gauss_newton = GDN_CURVATURE_GAUSS_NEWTON
};

struct segment {
    std::string name;
    size_t first, rows, columns;
    bool is_bias;
};

// The examples to evaluate, by default all, and the key, by default that of evaluation.
struct batch {
    std::optional<span<const size_t>> rows;
    uint64_t key = 0;
};

// What a checker found: the relative error, and the weight that disagrees most.
struct disagreement {
    double error;
    size_t worst;
};

// What an objective's callback is asked. An array that is not wanted is empty.
template <typename T>
class request {
public:
    request(gdn_request *asked, size_t n) noexcept : asked_(asked), n_(n) {}

    size_t count() const noexcept { return gdn_request_count(asked_); }
    size_t row(size_t i) const noexcept { return gdn_request_row(asked_, i); }
    std::vector<size_t> rows() const {
        std::vector<size_t> all(count());
        gdn_request_rows(asked_, all.data());
        return all;
    }
    bool training() const noexcept { return gdn_request_training(asked_) != 0; }
    uint64_t key() const noexcept { return gdn_request_key(asked_); }
    size_t worker() const noexcept { return gdn_request_worker(asked_); }
    span<const T> weights() const noexcept {
        return over<const T>(gdn_request_weights(asked_), n_);
    }
    span<const T> direction() const noexcept {
        return over<const T>(gdn_request_direction(asked_), n_);
    }

    span<T> gradient() const noexcept { return over<T>(gdn_request_gradient(asked_), n_); }
    span<T> hv() const noexcept { return over<T>(gdn_request_hv(asked_), n_); }
    span<double> norms() const noexcept { return over<double>(gdn_request_norms(asked_), count()); }

private:
    template <typename Element, typename Void>
    static span<Element> over(Void *values, size_t n) noexcept {
        return {static_cast<Element *>(values), values ? n : 0};
    }

    gdn_request *asked_;
    size_t n_;
};

namespace detail {

template <typename Describe, typename Native>
std::vector<segment> list_segments(Describe describe, const Native *owner, size_t count) {
    std::vector<segment> all(count);
    for (size_t i = 0; i < count; i++) {
        const char *name = nullptr;
        segment &one = all[i];
        one.is_bias = fetch(describe, owner, i, &name, &one.first, &one.rows, &one.columns) != 0;
        one.name = name;
    }
    return all;
}

// The C side of a progress callback, which captures the run that it watches.
template <typename Report, typename Run>
gdn_status report_progress(void *user, Run *, int32_t *cancel) {
    return guard([&] {
        Report &report = *static_cast<Report *>(user);
        if constexpr (std::is_void_v<std::invoke_result_t<Report &>>)
            report();
        else
            *cancel = report() == progress::cancel;
    });
}

// In C, no rows means all of them, which is not what an empty list means.
inline span<const size_t> listed_rows(const batch &on) {
    require(!on.rows || !on.rows->empty(), "the batch has no rows");
    return on.rows.value_or(span<const size_t>());
}

} // namespace detail

class objective : public detail::readable<gdn_objective, gdn_objective_destroy, gdn_objective_get> {
public:
    using readable::readable;

    // For `like` an array of T, `loss` is kept for as long as any run needs it, and is one of
    //   double(const request<T> &)                  the mean loss over the request's rows
    //   double(span<const T> w, span<T> gradient)   a plain function, with no examples
    template <typename Range, typename Loss, typename = detail::if_real<const Range>>
    objective(text spec, const Range &like, Loss loss, const context &in = {})
        : readable(create<detail::value<const Range>>(spec, like, std::move(loss), in)) {}

    void add_segment(text name, size_t rows, size_t columns, bool is_bias = false) {
        check(gdn_objective_add_segment(native(), name, rows, columns, is_bias));
    }
    std::vector<segment> segments() const {
        return detail::list_segments(gdn_objective_segment, native(), get_size("segments"));
    }

    // Both return the loss. They use scratch memory of the objective's own, so are not const.
    double evaluate(view w, mutable_view gradient = {}, const batch &on = {}) {
        const auto rows = detail::listed_rows(on);
        double loss = 0;
        check(gdn_objective_evaluate(native(), rows.size(), rows.data(), on.key, w.dtype, w.n,
                                     w.data, &loss, gradient.beside(w)));
        return loss;
    }
    double hv(view w, view v, mutable_view gradient, mutable_view product, const batch &on = {},
              curvature matrix = curvature::automatic) {
        const auto rows = detail::listed_rows(on);
        double loss = 0;
        check(gdn_objective_hv(native(), rows.size(), rows.data(), on.key,
                               static_cast<int32_t>(matrix), w.dtype, w.n, w.data, v.beside(w),
                               &loss, gradient.beside(w), product.beside(w)));
        return loss;
    }

    disagreement check_gradient(view w, text spec = {}) {
        return compare(gdn_objective_check_gradient, w, spec);
    }
    disagreement check_hv(view w, text spec = {}) {
        return compare(gdn_objective_check_hv, w, spec);
    }

    objective subset(span<const size_t> rows) const {
        return objective(detail::fetch(gdn_objective_subset, native(), rows.size(), rows.data()));
    }

    // To make the shard where that may fail on one rank alone, use context::agree.
    static objective join(const context &ranks, const objective &shard) {
        return objective(detail::fetch(gdn_objective_join, ranks.native(), shard.native()));
    }

private:
    template <typename T, typename Loss>
    static gdn_objective *create(text spec, shape like, Loss loss, const context &in) {
        using closure = std::pair<Loss, size_t>;
        gdn_objective *made = nullptr;
        detail::hand_over(closure(std::move(loss), like.n), [&](void *user, gdn_release_fn done) {
            if constexpr (std::is_invocable_v<Loss &, span<const T>, span<T>>)
                return gdn_objective_create_function(in.native(), spec, like.dtype, like.n,
                                                     call_function<T, closure>, user, done, &made);
            else
                return gdn_objective_create(in.native(), spec, like.dtype, like.n,
                                            answer_request<T, closure>, user, done, &made);
        });
        return made;
    }

    template <typename T, typename Closure>
    static gdn_status call_function(void *user, size_t n, const void *w, double *loss, void *g) {
        return detail::guard([&] {
            *loss = static_cast<Closure *>(user)->first(span(static_cast<const T *>(w), n),
                                                        span(static_cast<T *>(g), n));
        });
    }

    template <typename T, typename Closure>
    static gdn_status answer_request(void *user, gdn_request *asked) {
        auto *closure = static_cast<Closure *>(user);
        request<T> typed(asked, closure->second);
        return detail::guard([&] { gdn_request_set_loss(asked, closure->first(typed)); });
    }

    disagreement compare(decltype(gdn_objective_check_hv) checker, view w, text spec) {
        disagreement found{};
        check(checker(native(), spec, w.dtype, w.n, w.data, &found.error, &found.worst));
        return found;
    }
};

class solver
    : public detail::settable<gdn_solver, gdn_solver_destroy, gdn_solver_get, gdn_solver_set> {
public:
    using settable::settable;

    // `like` gives only the shape. To begin from its values and not from zero, call start.
    solver(text spec, shape like, const context &in = {})
        : settable(detail::fetch(gdn_solver_create, in.native(), spec, like.dtype, like.n)) {}

    // Without a range, on all the weights.
    void regularize(const regularizer &with) { regularize(with, 0, get_size("n")); }
    void regularize(const regularizer &with, size_t first, size_t count) {
        check(gdn_solver_regularize(native(), with.native(), first, count));
    }

    void start(view w) { check(gdn_solver_start(native(), w.dtype, w.n, w.data)); }
    void ask(mutable_view w) const { check(gdn_solver_ask(native(), w.dtype, w.n, w.data)); }
    stop tell(double loss, view g) {
        return stop{detail::fetch(gdn_solver_tell, native(), loss, g.dtype, g.n, g.data)};
    }

    stop minimize(const objective &loss) {
        return minimize(loss, [] {});
    }
    template <typename Report>
    stop minimize(const objective &loss, Report report) {
        return stop{detail::fetch(gdn_solver_minimize, native(), loss.native(),
                                  detail::report_progress<Report, const gdn_solver>, &report)};
    }

    void result(mutable_view w) const { check(gdn_solver_result(native(), w.dtype, w.n, w.data)); }
};

struct eigenvalue {
    double value, residual;
};

class spectrum : public detail::readable<gdn_spectrum, gdn_spectrum_destroy, gdn_spectrum_get> {
public:
    using readable::readable;
    spectrum(const objective &loss, text spec, view w)
        : readable(detail::fetch(gdn_spectrum_create, loss.native(), spec, w.dtype, w.n, w.data)) {}

    eigenvalue pair(size_t index, mutable_view eigenvector = {}) const {
        eigenvalue found{};
        check(gdn_spectrum_pair(native(), index, &found.value, &found.residual, eigenvector.dtype,
                                eigenvector.n, eigenvector.data));
        return found;
    }
};

} // namespace gdn

#endif
