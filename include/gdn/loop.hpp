// For your own loop: regularizer.h, optimizer.h, dropout.h, augment.h and early_stop.h for C++.
// Part of gdn.hpp.
#ifndef GDN_LOOP_HPP
#define GDN_LOOP_HPP

#include "context.hpp"

namespace gdn {

class regularizer : public detail::settable<gdn_regularizer, gdn_regularizer_destroy,
                                            gdn_regularizer_get, gdn_regularizer_set> {
public:
    using settable::settable;
    explicit regularizer(text spec, const context &in = {})
        : settable(detail::fetch(gdn_regularizer_create, in.native(), spec)) {}

    void set_bounds(view lower, view upper) {
        const shape both = lower.dtype ? lower : upper;
        check(gdn_regularizer_set_bounds(native(), both.dtype, both.n, lower.data,
                                         upper.beside(both)));
    }
    double value(view w) const {
        return detail::fetch(gdn_regularizer_value, native(), w.dtype, w.n, w.data);
    }
    void add_gradient(view w, mutable_view g) const {
        check(gdn_regularizer_add_gradient(native(), w.dtype, w.n, w.data, g.beside(w)));
    }
    void prox(double step, mutable_view w) const {
        check(gdn_regularizer_prox(native(), step, w.dtype, w.n, w.data));
    }
};

class optimizer : public detail::settable<gdn_optimizer, gdn_optimizer_destroy, gdn_optimizer_get,
                                          gdn_optimizer_set> {
public:
    using settable::settable;
    optimizer(text spec, shape like, const context &in = {})
        : settable(detail::fetch(gdn_optimizer_create, in.native(), spec, like.dtype, like.n)) {}

    static optimizer load(text file, const context &in = {}) {
        return optimizer(detail::fetch(gdn_optimizer_load, in.native(), file));
    }
    void save(text file) const { check(gdn_optimizer_save(native(), file)); }

    void step(mutable_view w, view g) {
        check(gdn_optimizer_step(native(), w.dtype, w.n, w.data, g.beside(w)));
    }
    void direction(mutable_view v) const {
        check(gdn_optimizer_direction(native(), v.dtype, v.n, v.data));
    }
    void step_hv(mutable_view w, view g, view hv) {
        check(gdn_optimizer_step_hv(native(), w.dtype, w.n, w.data, g.beside(w), hv.beside(w)));
    }
    void step_arrays(const mutable_arrays &w, const arrays &g, const arrays &hv = {}) {
        check(gdn_optimizer_step_arrays(native(), w.dtype(), w.count(), w.lengths(), w.pointers(),
                                        g.beside(w), hv.beside(w)));
    }

    void accumulate(double weight, view g, view hv = {}) {
        check(gdn_optimizer_accumulate(native(), weight, g.dtype, g.n, g.data, hv.beside(g)));
    }
    void accumulate_arrays(double weight, const arrays &g, const arrays &hv = {}) {
        check(gdn_optimizer_accumulate_arrays(native(), weight, g.dtype(), g.count(), g.lengths(),
                                              g.pointers(), hv.beside(g)));
    }
    void step_accumulated(mutable_view w) {
        check(gdn_optimizer_step_accumulated(native(), w.dtype, w.n, w.data));
    }
    void step_accumulated_arrays(const mutable_arrays &w) {
        check(gdn_optimizer_step_accumulated_arrays(native(), w.dtype(), w.count(), w.lengths(),
                                                    w.pointers()));
    }

    // Without a range, on all the weights.
    void regularize(const regularizer &with) { regularize(with, 0, get_size("n")); }
    void regularize(const regularizer &with, size_t first, size_t count) {
        check(gdn_optimizer_regularize(native(), with.native(), first, count));
    }
    double penalty(view w) const {
        return detail::fetch(gdn_optimizer_penalty, native(), w.dtype, w.n, w.data);
    }
    void group(text spec, size_t first, size_t count) {
        check(gdn_optimizer_group(native(), spec, first, count));
    }
    void observe(double loss) { check(gdn_optimizer_observe(native(), loss)); }

    std::vector<std::string> state_names() const {
        return detail::list_names(gdn_optimizer_state_name, native());
    }
    void read_state(text name, mutable_view values, size_t first = 0) const {
        check(gdn_optimizer_read_state(native(), name, first, values.dtype, values.n, values.data));
    }
    void write_state(text name, view values, size_t first = 0) {
        check(
            gdn_optimizer_write_state(native(), name, first, values.dtype, values.n, values.data));
    }
    void reset_state(text name, size_t first, size_t count) {
        check(gdn_optimizer_reset_state(native(), name, first, count));
    }
    void remap(size_t first, size_t width, size_t old_rows, span<const int64_t> source) {
        check(gdn_optimizer_remap(native(), first, width, old_rows, source.size(), source.data()));
    }

    void hold(size_t width, view w) {
        check(gdn_optimizer_hold(native(), width, w.dtype, w.n, w.data));
    }
    void read_rows(text name, span<const size_t> rows, mutable_view values) const {
        check(gdn_optimizer_read_rows(native(), name, rows.size(), rows.data(), values.dtype,
                                      values.n, values.data));
    }
    void step_sparse(span<const size_t> rows, view g, view hv = {}) {
        check(gdn_optimizer_step_sparse(native(), rows.size(), rows.data(), g.dtype, g.n, g.data,
                                        hv.beside(g)));
    }
};

class dropout
    : public detail::settable<gdn_dropout, gdn_dropout_destroy, gdn_dropout_get, gdn_dropout_set> {
public:
    using settable::settable;
    explicit dropout(text spec = {}, const context &in = {})
        : settable(detail::fetch(gdn_dropout_create, in.native(), spec)) {}

    void apply(uint64_t key, view x, mutable_view y) const {
        check(gdn_dropout_apply(native(), key, x.dtype, x.n, x.data, y.beside(x)));
    }
};

class augment : public detail::readable<gdn_augment, gdn_augment_destroy, gdn_augment_get> {
public:
    using readable::readable;
    explicit augment(text spec, const context &in = {})
        : readable(detail::fetch(gdn_augment_create, in.native(), spec)) {}

    void apply(uint64_t key, size_t columns, view x, mutable_view y) const {
        check(gdn_augment_apply(native(), key, x.dtype, detail::rows_of(x.n, columns), columns,
                                x.data, y.beside(x)));
    }
};

class early_stop : public detail::settable<gdn_early_stop, gdn_early_stop_destroy,
                                           gdn_early_stop_get, gdn_early_stop_set> {
public:
    using settable::settable;
    early_stop(text spec, shape like, const context &in = {})
        : settable(detail::fetch(gdn_early_stop_create, in.native(), spec, like.dtype, like.n)) {}

    // True when it is time to stop.
    bool update(double loss, view w) {
        return detail::fetch(gdn_early_stop_update, native(), loss, w.dtype, w.n, w.data) != 0;
    }
    void restore(mutable_view w) const {
        check(gdn_early_stop_restore(native(), w.dtype, w.n, w.data));
    }
};

} // namespace gdn

#endif
