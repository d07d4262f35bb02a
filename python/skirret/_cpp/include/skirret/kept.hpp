// Stores the functors and lambdas that frames call. An expression names one by its number, not by
// its address, so that it is the same text in each run and on each worker.
#pragma once

#include "basics.hpp"

namespace skirret::detail {

constexpr std::size_t kMostKept = 1 << 20;
inline void* kept_objects[kMostKept];
inline std::size_t num_kept = 0;
inline std::size_t num_boxed = 0;

}  // namespace skirret::detail

// Stores an object, as a `Kept` if that is given, and returns its number. All objects of an empty
// class share one number, so that a graph which is built again needs no compiling.
template <class Kept = void, class T>
std::size_t skirret_keep(T object) {
    using namespace skirret::detail;
    const auto keep = [&] {
        const std::size_t number = __atomic_fetch_add(&num_kept, 1, __ATOMIC_RELAXED);
        if (number >= kMostKept) fail("frames have been given over a million functors");
        kept_objects[number] =
            new std::conditional_t<std::is_void_v<Kept>, T, Kept>(std::move(object));
        return number;
    };
    if constexpr (std::is_empty_v<T>) {
        static const std::size_t number = keep();
        return number;
    } else {
        return keep();
    }
}

// Returns the object that `skirret_keep` has stored under this number.
template <class T>
T& skirret_kept(std::size_t number) {
    return *static_cast<T*>(skirret::detail::kept_objects[number]);
}

// Copies a column's object for Python, and returns its address. The counter makes the call
// stateful, so that no run repeats it or caches its value.
template <class T>
unsigned long skirret_box(const T& object) {
    __atomic_fetch_add(&skirret::detail::num_boxed, 1, __ATOMIC_RELAXED);
    return reinterpret_cast<unsigned long>(new T(object));
}

// Moves an object out of its box, and frees that.
template <class T>
T skirret_unbox(unsigned long address) {
    T* const box = reinterpret_cast<T*>(address);
    T object(std::move(*box));
    delete box;
    return object;
}

// Wraps a function so that, as in ROOT, it takes a column of numbers only in that column's type.
template <class Result, class... Parameters, template <class> class Function>
auto skirret_exactly(const Function<Result(Parameters...)>& function) {
    return [&]<class... Columns>(Columns&... columns) {
        const auto check = []<class Parameter, class Column>() {
            using Plain = std::remove_cvref_t<Parameter>;
            if constexpr (std::is_arithmetic_v<Plain> && std::is_arithmetic_v<Column>) {
                static_assert(Plain(0.5) == Column(0.5) && sizeof(Plain) == sizeof(Column),
                              "a parameter of the function has another type than its column");
                static_assert(std::is_convertible_v<Column&, Parameter>,
                              "a function cannot change a column of numbers; take it by value");
            }
        };
        (check.template operator()<Parameters, Columns>(), ...);
        return function(columns...);
    };
}
