// Functors and lambdas that frames call. An expression names one by its number, and not by its
// address, so that it is the same text in each run and on each worker.
#pragma once

#include "basics.hpp"

namespace skirret::detail {

constexpr std::size_t kMostKept = 1 << 20;
inline void* kept_objects[kMostKept];
inline std::size_t num_kept = 0, num_boxed = 0;

}  // namespace skirret::detail

// Keeps an object as a `Kept`, if that is given. All those of an empty class share one number, so
// that a graph which is built again needs no compiling.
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

template <class T>
T& skirret_kept(std::size_t number) {
    return *static_cast<T*>(skirret::detail::kept_objects[number]);
}

// Copies a column's object for Python, and gives the address. Counting them gives the call state,
// so that no run repeats it or remembers its value.
template <class T>
unsigned long skirret_box(const T& object) {
    __atomic_fetch_add(&skirret::detail::num_boxed, 1, __ATOMIC_RELAXED);
    return reinterpret_cast<unsigned long>(new T(object));
}

template <class T>
T skirret_unbox(unsigned long address) {
    T* const box = reinterpret_cast<T*>(address);
    T object(std::move(*box));
    delete box;
    return object;
}

// As in ROOT, a lambda takes a column of numbers only in that column's own type.
template <class Result, class... Parameters, template <class> class Function>
auto skirret_exactly(const Function<Result(Parameters...)>& function) {
    return [&]<class... Columns>(Columns&... columns) {
        const auto check = []<class Parameter, class Column>() {
            using Own = std::remove_cvref_t<Parameter>;
            if constexpr (std::is_arithmetic_v<Own> && std::is_arithmetic_v<Column>) {
                static_assert(Own(0.5) == Column(0.5) && sizeof(Own) == sizeof(Column),
                              "a parameter of the function has another type than its column");
                static_assert(std::is_convertible_v<Column&, Parameter>,
                              "a function cannot change a column of numbers; take it by value");
            }
        };
        (check.template operator()<Parameters, Columns>(), ...);
        return function(columns...);
    };
}
