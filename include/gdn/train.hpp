// trainer.h, race.h and ensemble.h for C++. Part of gdn.hpp.
#ifndef GDN_TRAIN_HPP
#define GDN_TRAIN_HPP

#include "model.hpp"

namespace gdn {

class trainer
    : public detail::settable<gdn_trainer, gdn_trainer_destroy, gdn_trainer_get, gdn_trainer_set> {
public:
    using settable::settable;
    trainer(text spec, text method, const objective &loss, const context &in = {})
        : settable(detail::fetch(gdn_trainer_create, in.native(), spec, method, loss.native())) {}

    static trainer load(text file, const objective &loss, const objective *validation = nullptr,
                        const context &in = {}) {
        return trainer(detail::fetch(gdn_trainer_load, in.native(), file, loss.native(),
                                     validation ? validation->native() : nullptr));
    }
    void save(text file) const { check(gdn_trainer_save(native(), file)); }

    void set_start(view w) { check(gdn_trainer_set_start(native(), w.dtype, w.n, w.data)); }
    void regularize(const regularizer &with) {
        check(gdn_trainer_regularize(native(), with.native()));
    }
    void set_validation(const objective &validation) {
        check(gdn_trainer_set_validation(native(), validation.native()));
    }

    // Nothing under a solver. It belongs to the trainer, and lasts as long.
    std::optional<gdn::optimizer> optimizer() {
        gdn_optimizer *held = gdn_trainer_optimizer(native());
        if (!held)
            return std::nullopt;
        return gdn::optimizer(held, detail::lent{});
    }

    stop step() { return stop{detail::fetch(gdn_trainer_step, native())}; }
    stop run() { return stop{detail::fetch(gdn_trainer_run, native(), nullptr, nullptr)}; }
    template <typename Report>
    stop run(Report report) {
        return stop{detail::fetch(gdn_trainer_run, native(),
                                  detail::report_progress<Report, gdn_trainer>, &report)};
    }

    void result(mutable_view w) const { check(gdn_trainer_result(native(), w.dtype, w.n, w.data)); }
    void weights(mutable_view w) const {
        check(gdn_trainer_weights(native(), w.dtype, w.n, w.data));
    }
    void update_model(model &trained) const {
        check(gdn_trainer_update_model(native(), trained.native()));
    }
    double objective_value() { return detail::fetch(gdn_trainer_objective_value, native()); }
    double objective_at(view w) {
        return detail::fetch(gdn_trainer_objective_at, native(), w.dtype, w.n, w.data);
    }
};

class race : public detail::readable<gdn_race, gdn_race_destroy, gdn_race_get> {
public:
    using readable::readable;
    race(const trainer &like, text spec)
        : readable(detail::fetch(gdn_race_create, like.native(), spec)) {}

    void set_start(size_t index, view w) {
        check(gdn_race_set_start(native(), index, w.dtype, w.n, w.data));
    }
    stop round() { return stop{detail::fetch(gdn_race_round, native())}; }
    void run() { check(gdn_race_run(native())); }
    void result(mutable_view w) const { check(gdn_race_result(native(), w.dtype, w.n, w.data)); }
};

class ensemble : public detail::readable<gdn_ensemble, gdn_ensemble_destroy, gdn_ensemble_get> {
public:
    using readable::readable;
    ensemble(const trainer &like, text spec)
        : readable(detail::fetch(gdn_ensemble_create, like.native(), spec)) {}

    void weights(size_t member, mutable_view w) const {
        check(gdn_ensemble_weights(native(), member, w.dtype, w.n, w.data));
    }
    void predict(model &like, const dataset &data, mutable_view y) const {
        check(gdn_ensemble_predict(native(), like.native(), data.native(), y.dtype, y.n, y.data));
    }
    double score(model &like, const dataset &data, text metric) const {
        return detail::fetch(gdn_ensemble_score, native(), like.native(), data.native(), metric);
    }
    double score_held_out(model &like, const dataset &data, text metric) const {
        return detail::fetch(gdn_ensemble_score_held_out, native(), like.native(), data.native(),
                             metric);
    }
};

struct comparison {
    std::vector<double> losses, errors;
    size_t best;
};

inline comparison cross_validate(span<const trainer> candidates, text spec = {}) {
    std::vector<const gdn_trainer *> natives;
    for (const trainer &candidate : candidates)
        natives.push_back(candidate.native());
    comparison found{std::vector<double>(natives.size()), std::vector<double>(natives.size()), 0};
    check(gdn_cross_validate(natives.size(), natives.data(), spec, found.losses.data(),
                             found.errors.data(), &found.best));
    return found;
}

} // namespace gdn

#endif
