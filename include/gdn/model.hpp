// dataset.h, schema.h, model.h and chunks.h for C++. Part of gdn.hpp.
#ifndef GDN_MODEL_HPP
#define GDN_MODEL_HPP

#include "objective.hpp"

#include <algorithm>

namespace gdn {

// Its arrays must outlive it, and all that is made from it.
class dataset : public detail::readable<gdn_dataset, gdn_dataset_destroy, gdn_dataset_get> {
public:
    using readable::readable;

    static dataset dense(size_t columns, borrowed<view> x, const context &in = {}) {
        return dataset(detail::fetch(gdn_dataset_create_dense, in.native(), x.dtype,
                                     detail::rows_of(x.n, columns), columns, x.data));
    }
    static dataset csr(size_t columns, borrowed<span<const int64_t>> offsets,
                       borrowed<span<const int32_t>> indices, borrowed<view> values,
                       const context &in = {}) {
        detail::require(values.n == indices.size(), "values and indices differ in length");
        return sparse(values.dtype, columns, offsets, indices, values.data, in);
    }
    // The same where every entry is 1, so that no array tells the precision.
    static dataset csr_of_ones(gdn_dtype dtype, size_t columns,
                               borrowed<span<const int64_t>> offsets,
                               borrowed<span<const int32_t>> indices, const context &in = {}) {
        return sparse(dtype, columns, offsets, indices, nullptr, in);
    }

    void set_labels(size_t classes, borrowed<span<const int32_t>> labels) {
        check(gdn_dataset_set_labels(native(), classes, labels.size(), labels.data()));
    }
    void set_targets(size_t outputs, borrowed<view> y) {
        check(gdn_dataset_set_targets(native(), y.dtype, detail::rows_of(y.n, outputs), outputs,
                                      y.data));
    }
    void set_sequences(borrowed<span<const int64_t>> starts) {
        detail::require(!starts.empty(), "starts needs an entry for each sequence, and one more");
        check(gdn_dataset_set_sequences(native(), starts.size() - 1, starts.data()));
    }
    void set_example_weights(borrowed<view> weights) {
        check(gdn_dataset_set_example_weights(native(), weights.dtype, weights.n, weights.data));
    }
    void set_augment(const augment *with) {
        check(gdn_dataset_set_augment(native(), with ? with->native() : nullptr));
    }
    void mark_encoded() { check(gdn_dataset_mark_encoded(native())); }

private:
    static dataset sparse(gdn_dtype dtype, size_t columns, span<const int64_t> offsets,
                          span<const int32_t> indices, const void *values, const context &in) {
        detail::require(!offsets.empty(), "offsets needs an entry for each row, and one more");
        detail::require(*std::max_element(offsets.begin(), offsets.end()) <=
                            static_cast<int64_t>(indices.size()),
                        "an offset runs past the indices");
        return dataset(detail::fetch(gdn_dataset_create_csr, in.native(), dtype, offsets.size() - 1,
                                     columns, offsets.data(), indices.data(), values));
    }
};

enum class names : int32_t {
    columns = GDN_NAMES_COLUMNS,
    labels = GDN_NAMES_LABELS,
    targets = GDN_NAMES_TARGETS,
    fields = GDN_NAMES_FIELDS
};

// A row before encoding. Each list has an entry for every column, or is empty if none needs it.
struct raw_row {
    span<const double> numbers;
    span<const char *const> texts;

    size_t columns() const {
        detail::require(numbers.empty() || texts.empty() || numbers.size() == texts.size(),
                        "a row's numbers and texts differ in length");
        return std::max(numbers.size(), texts.size());
    }
    const double *numbers_or_null() const { return numbers.empty() ? nullptr : numbers.data(); }
    const char *const *texts_or_null() const { return texts.empty() ? nullptr : texts.data(); }
};

// Where an input comes from.
struct origin {
    size_t column;
    const char *category;
};

// As in C, a search that finds nothing gives −1 or null.
class schema : public detail::readable<gdn_schema, gdn_schema_destroy, gdn_schema_get> {
public:
    using readable::readable;
    explicit schema(text spec = {}, const context &in = {})
        : readable(detail::fetch(gdn_schema_create, in.native(), spec)) {}

    int32_t add(names list, text entry) {
        return detail::fetch(gdn_schema_add, native(), static_cast<int32_t>(list), entry);
    }
    void add_category(text category) { check(gdn_schema_add_category(native(), category)); }
    int32_t find(names list, text entry) const {
        return gdn_schema_find(native(), static_cast<int32_t>(list), entry);
    }
    const char *name(names list, size_t index) const {
        return gdn_schema_name(native(), static_cast<int32_t>(list), index);
    }
    int32_t find_input(size_t column, text category = {}) const {
        return gdn_schema_find_input(native(), column, category);
    }
    origin input(size_t index) const {
        origin found{};
        check(gdn_schema_input(native(), index, &found.column, &found.category));
        return found;
    }

    void write(text array, span<const double> values) {
        check(gdn_schema_write(native(), array, values.size(), values.data()));
    }
    void read(text array, span<double> values) const {
        check(gdn_schema_read(native(), array, values.size(), values.data()));
    }

    void encode(const raw_row &row, mutable_view x) const {
        check(gdn_schema_encode(native(), row.columns(), row.numbers_or_null(), row.texts_or_null(),
                                x.dtype, x.n, x.data));
    }
    void scale(size_t inputs, mutable_view x) const { on_rows(gdn_schema_scale, inputs, x); }
    void scale_sparse(span<const int32_t> indices, mutable_view values) const {
        detail::require(values.n == indices.size(), "values and indices differ in length");
        check(
            gdn_schema_scale_sparse(native(), values.dtype, values.n, indices.data(), values.data));
    }
    void scale_targets(size_t targets, mutable_view y) const {
        on_rows(gdn_schema_scale_targets, targets, y);
    }
    void unscale_targets(size_t targets, mutable_view y) const {
        on_rows(gdn_schema_unscale_targets, targets, y);
    }

private:
    void on_rows(decltype(gdn_schema_scale) call, size_t columns, mutable_view x) const {
        check(call(native(), x.dtype, detail::rows_of(x.n, columns), columns, x.data));
    }
};

struct chunk_scores {
    double precision, recall, f1;
};

class model : public detail::readable<gdn_model, gdn_model_destroy, gdn_model_get> {
public:
    using readable::readable;
    model(text model_spec, const dataset &like, const context &in = {})
        : readable(detail::fetch(gdn_model_create, in.native(), model_spec, like.native())) {}

    static model load(text file, const context &in = {}) {
        return model(detail::fetch(gdn_model_load, in.native(), file));
    }
    void save(text file) const { check(gdn_model_save(native(), file)); }

    const char *spec() const { return gdn_model_spec(native()); }
    std::vector<segment> segments() const {
        return detail::list_segments(gdn_model_segment, native(), get_size("segments"));
    }

    // The model's own weights, which last as long as it does.
    template <typename T>
    span<T> weights() {
        const size_t n = get_size("n");
        void *w = detail::fetch(gdn_model_weights, native(), detail::dtype_of<T>(), n);
        return {static_cast<T *>(w), n};
    }

    gdn::objective objective(const dataset &data) {
        return gdn::objective(detail::fetch(gdn_model_objective, native(), data.native()));
    }

    void predict(const dataset &data, mutable_view y) const {
        check(gdn_model_predict(native(), data.native(), y.dtype, y.n, y.data));
    }
    void predict_row(view x, mutable_view y) {
        check(gdn_model_predict_row(native(), x.dtype, x.n, x.data, y.n, y.beside({x.dtype, y.n})));
    }
    void predict_raw(const raw_row &row, span<double> y) {
        check(gdn_model_predict_raw(native(), row.columns(), row.numbers_or_null(),
                                    row.texts_or_null(), y.size(), y.data()));
    }
    void activations(const dataset &data, size_t layer, mutable_view y) const {
        check(gdn_model_activations(native(), data.native(), layer, y.dtype, y.n, y.data));
    }
    void classify(const dataset &data, span<int32_t> labels) const {
        check(gdn_model_classify(native(), data.native(), labels.size(), labels.data()));
    }

    double score(const dataset &data, text metric) const {
        return detail::fetch(gdn_model_score, native(), data.native(), metric);
    }
    // Without labels, the schema names the classes.
    chunk_scores score_chunks(const dataset &data, span<const char *const> labels = {}) const {
        chunk_scores found{};
        check(gdn_model_score_chunks(native(), data.native(), labels.size(),
                                     labels.empty() ? nullptr : labels.data(), &found.precision,
                                     &found.recall, &found.f1));
        return found;
    }

    void set_schema(const gdn::schema *with) {
        check(gdn_model_set_schema(native(), with ? with->native() : nullptr));
    }
    // It lasts while the model holds it.
    std::optional<const gdn::schema> schema() const {
        auto *held = const_cast<gdn_schema *>(gdn_model_schema(native()));
        if (!held)
            return std::nullopt;
        return gdn::schema(held, detail::lent{});
    }
};

} // namespace gdn

#endif
