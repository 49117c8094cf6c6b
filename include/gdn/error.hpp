// Statuses as exceptions, and exceptions carried through C as statuses. Part of gdn.hpp.
#ifndef GDN_ERROR_HPP
#define GDN_ERROR_HPP

#include "gdn.h"

#include <array>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

// Visible, so that the shared libraries of one program share the error type and the locker.
#pragma GCC visibility push(default)

namespace gdn {

class error : public std::runtime_error {
public:
    error(gdn_status code, const std::string &message) : runtime_error(message), status_(code) {}
    gdn_status status() const noexcept { return status_; }
    const char *status_name() const noexcept { return gdn_status_name(status_); }

private:
    gdn_status status_;
};

namespace detail {

// A callback that throws leaves its exception here, and returns a ticket as its status. The library
// brings that number back in its message, from whichever thread ran the callback, to the thread
// that made the call. So runs that share an objective never get each other's exceptions. Where
// several workers throw, one is reported, and the others wait here until their slots are used
// again.
class locker {
public:
    static locker &instance() {
        static locker only;
        return only;
    }

    gdn_status deposit(std::exception_ptr thrown) {
        const std::lock_guard<std::mutex> hold(mutex_);
        const gdn_status ticket = first_ticket + static_cast<gdn_status>(issued_++ % first_ticket);
        slot &place = slots_[static_cast<size_t>(ticket) % slots_.size()];
        place.ticket = ticket;
        std::swap(place.thrown, thrown);
        return ticket;
    }

    // The exception whose ticket the message quotes, or null.
    std::exception_ptr claim(const char *message) {
        static constexpr char words[] = "callback returned ";
        const char *found = std::strstr(message, words);
        const long ticket = found ? std::strtol(found + std::strlen(words), nullptr, 10) : 0;
        const std::lock_guard<std::mutex> hold(mutex_);
        slot &place = slots_[static_cast<size_t>(ticket) % slots_.size()];
        return place.ticket == ticket ? std::exchange(place.thrown, nullptr) : nullptr;
    }

private:
    struct slot {
        gdn_status ticket = 0;
        std::exception_ptr thrown;
    };
    static constexpr gdn_status first_ticket = 1 << 30; // far from what a C callback returns

    std::mutex mutex_;
    std::array<slot, 1024> slots_;
    // From the clock, since a message may come from another process, with a ticket of its own.
    uint32_t issued_ =
        static_cast<uint32_t>(std::chrono::steady_clock::now().time_since_epoch().count());
};

[[noreturn]] inline void fail(gdn_status status) {
    if (status == GDN_E_CALLBACK)
        if (const std::exception_ptr thrown = locker::instance().claim(gdn_last_error()))
            std::rethrow_exception(thrown);
    throw error(status, gdn_last_error());
}

// For what the C interface cannot see, such as two arrays that share one length.
inline void require(bool holds, const char *complaint) {
    if (!holds)
        throw error(GDN_E_ARGUMENT, complaint);
}

// The body of every callback.
template <typename Body>
gdn_status guard(Body &&body) noexcept {
    try {
        body();
        return GDN_OK;
    } catch (...) {
        return locker::instance().deposit(std::current_exception());
    }
}

} // namespace detail

// Throws as a wrapper would, for a call made in C: gdn::check(gdn_path_break(path.native())).
inline void check(gdn_status status) {
    if (status != GDN_OK)
        detail::fail(status);
}

} // namespace gdn

#pragma GCC visibility pop

#endif
