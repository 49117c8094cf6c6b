// What the wrappers take in place of pointers, lengths and dtypes. Part of gdn.hpp.
#ifndef GDN_SPAN_HPP
#define GDN_SPAN_HPP

#include "error.hpp"

#include <initializer_list>
#include <iterator>
#include <type_traits>
#include <vector>
#if __cplusplus >= 202002L
#include <ranges>
#endif

namespace gdn {

namespace detail {

template <typename Range>
using element = std::remove_pointer_t<decltype(std::data(std::declval<Range &>()))>;
template <typename Range>
using value = std::remove_const_t<element<Range>>;

// In the signature of what takes only ranges of float or double that `Void *` can point to.
template <typename Range, typename Void = const void>
using if_real = std::enable_if_t<(std::is_same_v<value<Range>, float> ||
                                  std::is_same_v<value<Range>, double>) &&
                                 std::is_convertible_v<element<Range> *, Void *>>;

// Whether the elements outlive the expression that names the range.
template <typename Range>
constexpr bool lasts =
#if __cplusplus >= 202002L
    std::ranges::borrowed_range<Range>;
#else
    std::is_lvalue_reference_v<Range>;
#endif

template <typename T>
constexpr gdn_dtype dtype_of() {
    if constexpr (std::is_same_v<T, float>)
        return GDN_F32;
    else if constexpr (std::is_same_v<T, double>)
        return GDN_F64;
    else if constexpr (std::is_same_v<T, uint8_t>)
        return GDN_U8;
    else if constexpr (std::is_same_v<T, int32_t>)
        return GDN_I32;
    else if constexpr (std::is_same_v<T, int64_t>)
        return GDN_I64;
    else {
        static_assert(std::is_same_v<T, uint64_t>, "gdn has no dtype for this type");
        return GDN_U64;
    }
}

} // namespace detail

// A string that ends in a null, as a literal or a std::string does.
class text {
public:
    text(const char *characters = nullptr) noexcept : characters_(characters) {}
    text(const std::string &string) noexcept : characters_(string.c_str()) {}
    operator const char *() const noexcept { return characters_; }

private:
    const char *characters_;
};

// A std::span for hosts that are still on C++17; from C++20 on, each converts to the other. Wrap a
// bare pointer as gdn::span(pointer, n).
template <typename T>
class span {
public:
    span() = default;
    span(T *first, size_t count) noexcept : data_(first), size_(count) {}
    template <typename Range,
              typename = std::enable_if_t<std::is_same_v<const detail::element<Range>, const T> &&
                                          std::is_convertible_v<detail::element<Range> *, T *>>>
    span(Range &&range) // NOLINT(bugprone-forwarding-reference-overload): it copies spans too
        : span(std::data(range), static_cast<size_t>(std::size(range))) {}

    T *data() const noexcept { return data_; }
    size_t size() const noexcept { return size_; }
    bool empty() const noexcept { return size_ == 0; }
    T *begin() const noexcept { return data_; }
    T *end() const noexcept { return data_ + size_; }
    T &operator[](size_t i) const noexcept { return data_[i]; }

    span subspan(size_t first, size_t count) const {
        detail::require(first <= size_ && count <= size_ - first, "a subspan runs past the end");
        return {data_ + first, count};
    }

private:
    T *data_ = nullptr;
    size_t size_ = 0;
};

template <typename Range>
span(Range &&) -> span<detail::element<Range>>;

// A precision and a length: those of an array, or {GDN_F32, n} where there is no array yet.
struct shape {
    shape() = default;
    shape(gdn_dtype type, size_t count) noexcept : dtype(type), n(count) {}
    template <typename Range, typename = detail::if_real<const Range>>
    shape(const Range &range)
        : shape(detail::dtype_of<detail::value<const Range>>(),
                static_cast<size_t>(std::size(range))) {}

    gdn_dtype dtype = 0;
    size_t n = 0;
};

// An array of either precision. {} stands for one that is left out.
template <typename Void>
struct basic_view : shape {
    basic_view() = default;
    basic_view(shape like, Void *first) noexcept : shape(like), data(first) {}
    template <typename Range, typename = detail::if_real<Range, Void>>
    basic_view(Range &&range) // NOLINT(bugprone-forwarding-reference-overload): a view is no range
        : shape(range), data(std::data(range)) {}

    // The pointer, for a call that states one dtype and length for this array and for another.
    Void *beside(shape other) const {
        detail::require(dtype == 0 || (dtype == other.dtype && n == other.n),
                        "the arrays of one call differ in type or length");
        return data;
    }

    Void *data = nullptr;
};

using view = basic_view<const void>;
using mutable_view = basic_view<void>;

// Weights or gradients that live in separate arrays: gdn::arrays g{g1, g2}. Making the list
// allocates, so make it once. gdn::view(like, nullptr) is an array that has no gradient.
class arrays {
public:
    arrays() = default;
    arrays(std::initializer_list<view> parts) { gather<view>(parts); }
    template <typename Parts, typename = decltype(view(*std::begin(std::declval<const Parts &>())))>
    explicit arrays(const Parts &parts) {
        gather<view>(parts);
    }

    gdn_dtype dtype() const noexcept { return dtype_; }
    size_t count() const noexcept { return lengths_.size(); }
    const size_t *lengths() const noexcept { return lengths_.data(); }
    const void *const *pointers() const noexcept { return count() ? pointers_.data() : nullptr; }

    const void *const *beside(const arrays &other) const {
        detail::require(count() == 0 || (dtype_ == other.dtype_ && lengths_ == other.lengths_),
                        "the lists of one call differ in their arrays' type or lengths");
        return pointers();
    }

    // That of the arrays laid end to end.
    operator shape() const noexcept { return {dtype_, total_}; }

protected:
    template <typename View, typename Parts>
    void gather(Parts &parts) {
        for (const View part : parts) { // NOLINT(performance-for-range-copy): it may convert
            detail::require(count() == 0 || part.dtype == dtype_, "a list mixes precisions");
            dtype_ = part.dtype;
            total_ += part.n;
            lengths_.push_back(part.n);
            pointers_.push_back(part.data);
        }
    }

private:
    gdn_dtype dtype_ = 0;
    size_t total_ = 0;
    std::vector<size_t> lengths_;
    std::vector<const void *> pointers_;
};

class mutable_arrays : public arrays {
public:
    mutable_arrays(std::initializer_list<mutable_view> parts) { gather<mutable_view>(parts); }
    template <typename Parts,
              typename = decltype(mutable_view(*std::begin(std::declval<Parts &>())))>
    explicit mutable_arrays(Parts &parts) {
        gather<mutable_view>(parts);
    }

    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): the same, but writable
    void *const *pointers() const noexcept { return const_cast<void *const *>(arrays::pointers()); }
};

// An array that the library keeps a pointer to. A temporary container does not convert to one.
template <typename View>
struct borrowed : View {
    borrowed() = default;
    template <typename T>
    borrowed(span<T> part) : View(part) {}
    template <typename Range, typename = std::enable_if_t<detail::lasts<Range>,
                                                          detail::element<Range>>>
    borrowed(Range &&range) // NOLINT(bugprone-forwarding-reference-overload)
        : View(range) {}
};

namespace detail {

// How many rows of this width make n values.
inline size_t rows_of(size_t n, size_t columns) {
    require(columns > 0 && n % columns == 0, "the array is not a whole number of rows");
    return n / columns;
}

} // namespace detail

} // namespace gdn

#if __cplusplus >= 202002L
template <typename T>
inline constexpr bool std::ranges::enable_borrowed_range<gdn::span<T>> = true;
template <typename T>
inline constexpr bool std::ranges::enable_view<gdn::span<T>> = true;
#endif

#endif
