// Ownership of handles, and context.h and options.h for C++. Part of gdn.hpp.
#ifndef GDN_CONTEXT_HPP
#define GDN_CONTEXT_HPP

#include "span.hpp"

#include <memory>
#include <optional>
#include <tuple>

namespace gdn {

namespace detail {

// Calls a C function whose last parameter is its result, and returns that.
template <typename... Parameters, typename... Arguments>
auto fetch(gdn_status (*function)(Parameters...), Arguments... arguments) {
    using last = std::tuple_element_t<sizeof...(Parameters) - 1, std::tuple<Parameters...>>;
    std::remove_pointer_t<last> result{};
    check(function(arguments..., &result));
    return result;
}

// Collects name(owner, 0), name(owner, 1), ... up to the first null.
template <typename Name, typename Native>
std::vector<std::string> list_names(Name name, const Native *owner) {
    std::vector<std::string> all;
    while (const char *next = name(owner, all.size()))
        all.emplace_back(next);
    return all;
}

// Calls give(user, release) with a callable moved to the heap. The library owns it on success.
template <typename Callable, typename Give>
void hand_over(Callable callable, Give give) {
    auto owner = std::make_unique<Callable>(std::move(callable));
    check(give(owner.get(), [](void *user) { delete static_cast<Callable *>(user); }));
    static_cast<void>(owner.release()); // NOLINT(bugprone-unused-return-value)
}

struct lent {}; // marks a handle that belongs to another

template <typename Native, auto Destroy>
class handle {
public:
    // Takes over a handle that was made in C.
    explicit handle(Native *owned) noexcept : native_(owned, Destroy) {}
    handle(Native *another, lent) noexcept : native_(another, [](Native *) {}) {}

    // Null once moved from, so that a call fails with GDN_E_ARGUMENT.
    Native *native() const noexcept { return native_.get(); }
    [[nodiscard]] Native *release() noexcept { return native_.release(); }

private:
    std::unique_ptr<Native, void (*)(Native *)> native_;
};

template <typename Native, auto Destroy, auto Get>
class readable : public handle<Native, Destroy> {
public:
    using handle<Native, Destroy>::handle;

    double get(text key) const { return fetch(Get, this->native(), key); }

    // The same, with nothing in place of GDN_E_UNDEFINED.
    std::optional<double> try_get(text key) const {
        double figure = 0;
        const gdn_status status = Get(this->native(), key, &figure);
        if (status == GDN_E_UNDEFINED)
            return std::nullopt;
        check(status);
        return figure;
    }

protected:
    size_t get_size(text key) const { return static_cast<size_t>(get(key)); }
};

template <typename Native, auto Destroy, auto Get, auto Set>
class settable : public readable<Native, Destroy, Get> {
public:
    using readable<Native, Destroy, Get>::readable;

    void set(text key, double number) { check(Set(this->native(), key, number)); }
};

} // namespace detail

class context : public detail::readable<gdn_context, gdn_context_destroy, gdn_context_get> {
public:
    using readable::readable;

    // No context: malloc and one thread. To call the setters, make one from a spec, even "".
    context() noexcept : readable(nullptr) {}
    explicit context(text spec) : readable(detail::fetch(gdn_context_create, spec)) {}

    // allocate(size) gives a block. Null or an exception there becomes GDN_E_MEMORY.
    // deallocate(block) must not throw.
    template <typename Allocate, typename Deallocate>
    void set_allocator(Allocate allocate, Deallocate deallocate) {
        using both = std::pair<Allocate, Deallocate>;
        const auto take = [](void *user, size_t size) noexcept -> void * {
            try {
                return static_cast<both *>(user)->first(size);
            } catch (...) {
                return nullptr;
            }
        };
        const auto give_back = [](void *user, void *block) noexcept {
            static_cast<both *>(user)->second(block);
        };
        detail::hand_over(
            both(std::move(allocate), std::move(deallocate)), [&](void *user, gdn_release_fn done) {
                return gdn_context_set_allocator(native(), take, give_back, user, done);
            });
    }

    // run(count, task) calls task(i) for each i < count. It returns or throws only when no task is
    // still running. A task never throws.
    template <typename Run>
    void set_parallel_for(size_t workers, Run run) {
        const auto call = [](void *user, size_t count, gdn_task_fn task, void *job) {
            return detail::guard([&] {
                (*static_cast<Run *>(user))(count,
                                            [task, job](size_t i) noexcept { task(job, i); });
            });
        };
        detail::hand_over(std::move(run), [&](void *user, gdn_release_fn done) {
            return gdn_context_set_parallel_for(native(), workers, call, user, done);
        });
    }

    // sum(values) takes both span<float> and span<double>, as a lambda with `auto` does.
    template <typename Sum>
    void set_all_reduce(size_t rank, size_t ranks, Sum sum) {
        const auto call = [](void *user, gdn_dtype dtype, size_t n, void *values) {
            return detail::guard([&] {
                if (dtype == GDN_F32)
                    (*static_cast<Sum *>(user))(span(static_cast<float *>(values), n));
                else
                    (*static_cast<Sum *>(user))(span(static_cast<double *>(values), n));
            });
        };
        detail::hand_over(std::move(sum), [&](void *user, gdn_release_fn done) {
            return gdn_context_set_all_reduce(native(), rank, ranks, call, user, done);
        });
    }

    // Runs work that each rank does alone. Where it throws, the exception goes on its way, and the
    // other ranks throw a gdn::error with its message.
    template <typename Work>
    void agree(Work work) const {
        try {
            work();
        } catch (const error &failure) {
            gdn_context_agree(native(), failure.status(), failure.what());
            throw;
        } catch (const std::exception &failure) {
            gdn_context_agree(native(), GDN_E_CALLBACK, failure.what());
            throw;
        } catch (...) {
            gdn_context_agree(native(), GDN_E_CALLBACK, "an exception was thrown");
            throw;
        }
        check(gdn_context_agree(native(), GDN_OK, nullptr));
    }
};

struct option {
    std::string noun, kind, key, default_value, allowed;
    bool live;
    std::string help;
};

// What specs may say, for one noun or for all.
inline std::vector<option> list_options(text noun = {}) {
    std::vector<option> lines;
    const auto add = [](void *user, const char *of, const char *kind, const char *key,
                        const char *initial, const char *allowed, int32_t live, const char *help) {
        return detail::guard([&] {
            static_cast<std::vector<option> *>(user)->push_back(
                {of, kind, key, initial, allowed, live != 0, help});
        });
    };
    check(gdn_options_list(noun, add, &lines));
    return lines;
}

inline const char *version() noexcept {
    return gdn_version();
}

} // namespace gdn

#endif
