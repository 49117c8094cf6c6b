// archive.h for C++. Part of gdn.hpp.
#ifndef GDN_ARCHIVE_HPP
#define GDN_ARCHIVE_HPP

#include "noise.hpp"
#include "train.hpp"

namespace gdn {

// An array of any type that an archive takes.
struct stored_view : shape {
    template <typename Range>
    explicit stored_view(const Range &range)
        : shape(detail::dtype_of<detail::value<const Range>>(),
                static_cast<size_t>(std::size(range))),
          data(std::data(range)) {}

    const void *data;
};

struct item {
    std::string kind;
    gdn_dtype dtype;
    size_t n, columns;
};

class archive : public detail::handle<gdn_archive, gdn_archive_destroy> {
public:
    using handle::handle;
    explicit archive(const context &in = {})
        : handle(detail::fetch(gdn_archive_create, in.native())) {}

    static archive load(text file, const context &in = {}) {
        return archive(detail::fetch(gdn_archive_load, in.native(), file));
    }
    void save(text file) const { check(gdn_archive_save(native(), file)); }

    static archive load_memory(span<const uint8_t> bytes, const context &in = {}) {
        return archive(
            detail::fetch(gdn_archive_load_memory, in.native(), bytes.size(), bytes.data()));
    }
    std::vector<uint8_t> save_memory() const {
        std::vector<uint8_t> bytes(
            detail::fetch(gdn_archive_save_memory, native(), size_t{0}, nullptr));
        bytes.resize(detail::fetch(gdn_archive_save_memory, native(), bytes.size(), bytes.data()));
        return bytes;
    }

    std::vector<std::string> names() const {
        return detail::list_names(gdn_archive_name, native());
    }
    item describe(text name) const {
        item found{};
        const char *kind = nullptr;
        check(gdn_archive_describe(native(), name, &kind, &found.dtype, &found.n, &found.columns));
        found.kind = kind;
        return found;
    }

    // The array must stay where it is for as long as the archive lasts.
    void add_array(text name, borrowed<stored_view> values) {
        check(gdn_archive_add_array(native(), name, values.dtype, values.n, values.data));
    }
    void add_matrix(text name, size_t columns, borrowed<stored_view> values) {
        check(gdn_archive_add_matrix(native(), name, values.dtype,
                                     detail::rows_of(values.n, columns), columns, values.data));
    }
    template <typename Range>
    void read_array(text name, Range &&values) const {
        const stored_view into(values);
        check(gdn_archive_read_array(native(), name, into.dtype, into.n, std::data(values)));
    }

    void add_text(text name, text words) { check(gdn_archive_add_text(native(), name, words)); }
    std::string read_text(text name) const {
        return detail::fetch(gdn_archive_read_text, native(), name);
    }

    void add(text name, const optimizer &added) {
        check(gdn_archive_add_optimizer(native(), name, added.native()));
    }
    void add(text name, const solver &added) {
        check(gdn_archive_add_solver(native(), name, added.native()));
    }
    void add(text name, const model &added) {
        check(gdn_archive_add_model(native(), name, added.native()));
    }
    void add(text name, const early_stop &added) {
        check(gdn_archive_add_early_stop(native(), name, added.native()));
    }
    void add(text name, const path &added) {
        check(gdn_archive_add_path(native(), name, added.native()));
    }
    void add(text name, const noise_scale &added) {
        check(gdn_archive_add_noise_scale(native(), name, added.native()));
    }
    void add(text name, const ensemble &added) {
        check(gdn_archive_add_ensemble(native(), name, added.native()));
    }
    void add(text name, const trainer &added) {
        check(gdn_archive_add_trainer(native(), name, added.native()));
    }

    optimizer read_optimizer(text name) const {
        return optimizer(detail::fetch(gdn_archive_read_optimizer, native(), name));
    }
    solver read_solver(text name) const {
        return solver(detail::fetch(gdn_archive_read_solver, native(), name));
    }
    model read_model(text name) const {
        return model(detail::fetch(gdn_archive_read_model, native(), name));
    }
    early_stop read_early_stop(text name) const {
        return early_stop(detail::fetch(gdn_archive_read_early_stop, native(), name));
    }
    path read_path(text name) const {
        return path(detail::fetch(gdn_archive_read_path, native(), name));
    }
    noise_scale read_noise_scale(text name) const {
        return noise_scale(detail::fetch(gdn_archive_read_noise_scale, native(), name));
    }
    ensemble read_ensemble(text name) const {
        return ensemble(detail::fetch(gdn_archive_read_ensemble, native(), name));
    }
    trainer read_trainer(text name, const objective &loss,
                         const objective *validation = nullptr) const {
        return trainer(detail::fetch(gdn_archive_read_trainer, native(), name, loss.native(),
                                     validation ? validation->native() : nullptr));
    }
};

} // namespace gdn

#endif
