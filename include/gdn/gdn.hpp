// gdn for C++17 and later: a thin, header-only layer over the C interface, whose headers remain the
// manual.
//
//     std::vector<float> w(n), g(n);
//     gdn::optimizer adam("adam lr=1e-3", w);
//     adam.regularize(gdn::regularizer("weight_decay alpha=0.01"));
//     adam.step(w, g);
//
//  - gdn_<noun>_<verb>(handle, ...) is the method <verb> of the class gdn::<noun>. Each object owns
//    its handle, and moves but does not copy. native() gives the handle, for calls in C.
//  - An array is any contiguous range of float or double. A constructor takes the precision and the
//    length from one, and a context, if any, as its last argument.
//  - A failure throws gdn::error.
//  - A callback is any callable. What it throws, on any thread, is caught before it reaches C, and
//    thrown again by the call that you made.
#ifndef GDN_HPP
#define GDN_HPP

#include "archive.hpp"
#include "context.hpp"
#include "loop.hpp"
#include "model.hpp"
#include "noise.hpp"
#include "objective.hpp"
#include "train.hpp"

#endif
