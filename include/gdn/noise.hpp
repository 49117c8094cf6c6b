// ζ and ξ: noise.h, noise_scale.h, path.h, survey.h and flow.h for C++. Part of gdn.hpp.
#ifndef GDN_NOISE_HPP
#define GDN_NOISE_HPP

#include "objective.hpp"

namespace gdn {

class noise : public detail::readable<gdn_noise, gdn_noise_destroy, gdn_noise_get> {
public:
    using readable::readable;
    noise(text spec, shape like, const context &in = {})
        : readable(detail::fetch(gdn_noise_create, in.native(), spec, like.dtype, like.n)) {}

    void split(span<const size_t> lengths) {
        check(gdn_noise_split(native(), lengths.size(), lengths.data()));
    }

    void set_reference(view g) { check(gdn_noise_set_reference(native(), g.dtype, g.n, g.data)); }
    void set_reference_arrays(const arrays &g) {
        check(gdn_noise_set_reference_arrays(native(), g.dtype(), g.count(), g.lengths(),
                                             g.pointers()));
    }
    void add(view g, size_t batch_size) {
        check(gdn_noise_add(native(), g.dtype, g.n, g.data, batch_size));
    }
    void add_arrays(const arrays &g, size_t batch_size) {
        check(gdn_noise_add_arrays(native(), g.dtype(), g.count(), g.lengths(), g.pointers(),
                                   batch_size));
    }

    double get_range(text key, size_t first, size_t count) const {
        return detail::fetch(gdn_noise_get_range, native(), key, first, count);
    }
    void read(text key, mutable_view values, size_t first = 0) const {
        check(gdn_noise_read(native(), key, first, values.dtype, values.n, values.data));
    }
};

class noise_scale : public detail::settable<gdn_noise_scale, gdn_noise_scale_destroy,
                                            gdn_noise_scale_get, gdn_noise_scale_set> {
public:
    using settable::settable;

    // Without a shape, it takes only norms.
    explicit noise_scale(text spec = {}, shape like = {GDN_F64, 0}, const context &in = {})
        : settable(detail::fetch(gdn_noise_scale_create, in.native(), spec, like.dtype, like.n)) {}

    void add_examples(span<const double> norms2, double mean_norm2) {
        check(gdn_noise_scale_add_examples(native(), norms2.size(), norms2.data(), mean_norm2));
    }
    void add_norms(size_t small_size, double small_norm2, size_t large_size, double large_norm2) {
        check(
            gdn_noise_scale_add_norms(native(), small_size, small_norm2, large_size, large_norm2));
    }
    void add(view g, size_t batch_size) {
        check(gdn_noise_scale_add(native(), g.dtype, g.n, g.data, batch_size));
    }
    void add_arrays(const arrays &g, size_t batch_size) {
        check(gdn_noise_scale_add_arrays(native(), g.dtype(), g.count(), g.lengths(), g.pointers(),
                                         batch_size));
    }
    void end_batch() { check(gdn_noise_scale_end_batch(native())); }
};

class path : public detail::readable<gdn_path, gdn_path_destroy, gdn_path_get> {
public:
    using readable::readable;
    path(text spec, shape like, const context &in = {})
        : readable(detail::fetch(gdn_path_create, in.native(), spec, like.dtype, like.n)) {}

    void add(view w, view g_ref, double zeta) {
        check(gdn_path_add(native(), w.dtype, w.n, w.data, g_ref.beside(w), zeta));
    }
    void add_inside(view w, view g_ref, double zeta) {
        check(gdn_path_add_inside(native(), w.dtype, w.n, w.data, g_ref.beside(w), zeta));
    }
    void add_arrays(const arrays &w, const arrays &g_ref, double zeta) {
        check(gdn_path_add_arrays(native(), w.dtype(), w.count(), w.lengths(), w.pointers(),
                                  g_ref.beside(w), zeta));
    }
    void add_inside_arrays(const arrays &w, const arrays &g_ref, double zeta) {
        check(gdn_path_add_inside_arrays(native(), w.dtype(), w.count(), w.lengths(), w.pointers(),
                                         g_ref.beside(w), zeta));
    }
    void break_off() { check(gdn_path_break(native())); }
};

class survey : public detail::readable<gdn_survey, gdn_survey_destroy, gdn_survey_get> {
public:
    using readable::readable;
    survey(const objective &loss, text spec, view w)
        : readable(detail::fetch(gdn_survey_create, loss.native(), spec, w.dtype, w.n, w.data)) {}

    void set_reference(view g) { check(gdn_survey_set_reference(native(), g.dtype, g.n, g.data)); }
    void set_population(const objective &population) {
        check(gdn_survey_set_population(native(), population.native()));
    }
    void set_penalty(view g) { check(gdn_survey_set_penalty(native(), g.dtype, g.n, g.data)); }

    double expect(text key, size_t batch_size) const {
        return detail::fetch(gdn_survey_expect, native(), key, batch_size);
    }
    noise measure(size_t batch_size, size_t batches) {
        return noise(detail::fetch(gdn_survey_measure, native(), batch_size, batches));
    }
    void gradient(mutable_view g) const {
        check(gdn_survey_gradient(native(), g.dtype, g.n, g.data));
    }
};

class flow : public detail::settable<gdn_flow, gdn_flow_destroy, gdn_flow_get, gdn_flow_set> {
public:
    using settable::settable;
    flow(const objective &loss, text spec, view w)
        : settable(detail::fetch(gdn_flow_create, loss.native(), spec, w.dtype, w.n, w.data)) {}

    void advance(double time) { check(gdn_flow_advance(native(), time)); }
    void approach(view w) { check(gdn_flow_approach(native(), w.dtype, w.n, w.data)); }
    void weights(mutable_view w) const { check(gdn_flow_weights(native(), w.dtype, w.n, w.data)); }
    double distance(view w) const {
        return detail::fetch(gdn_flow_distance, native(), w.dtype, w.n, w.data);
    }
};

} // namespace gdn

#endif
