// Passes a column's value to user code, and tells the core if the code has changed it.
#pragma once

#include "columns.hpp"

namespace skirret::detail {

// The type of a mutable parameter. As in ROOT, code cannot write to a column that is a number.
template <class T>
using MutableInput = std::conditional_t<std::is_arithmetic_v<T>, const T, T>;

template <class T>
constexpr bool has_items = is_list<T> || std::is_same_v<T, std::string>;

template <class T>
constexpr bool has_items<std::vector<T>> = true;

// Hashes the items of a list, a map or a pair, or else an object's own bytes.
template <class T>
std::uint64_t hash_of(const T& value, std::uint64_t hash = 0) {
    const auto mix = [&](std::uint64_t word) {
        hash = (hash ^ (hash >> 32) ^ word) * 0x9e3779b97f4a7c15;
    };
    if constexpr (requires {
                      value.first;
                      value.second;
                  }) {
        hash = hash_of(value.second, hash_of(value.first, hash));
    } else if constexpr (has_items<T> || requires { typename T::mapped_type; }) {
        mix(value.size() + 1);
        for (const auto& item : value) hash = hash_of(item, hash);
    } else {
        const auto bytes = reinterpret_cast<const char*>(std::addressof(value));
        // Force the object into memory, so that its padding reads the same each time.
        asm volatile("" : : "r"(bytes) : "memory");
        for (std::size_t start = 0; start < sizeof(T); start += 8) {
            std::uint64_t word = 0;
            __builtin_memcpy(&word, bytes + start, std::min<std::size_t>(8, sizeof(T) - start));
            mix(word);
        }
    }
    return hash;
}

// Returns a value that changes if user code modifies `value`.
template <class T>
std::uint64_t state_of(const T& value) {
    return hash_of(value);
}

// A list of numbers is a view of the batch's copy, which the core compares all at once. So only its
// address and size need watching here, and no item is hashed.
template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
std::uint64_t state_of(const RVec<T>& list) {
    return reinterpret_cast<std::uintptr_t>(list.data()) ^ (std::uint64_t(list.size()) << 32);
}

// The column class for a `T`: `Stored` for a file's objects, for which alone that is not void.
template <class T, class Stored>
using ColumnOf = std::conditional_t<std::is_void_v<Stored>, Column<std::remove_const_t<T>>, Stored>;

// One input column of a step, for a parameter of the type `T&`.
template <class T, class Stored>
struct Input {
    Input(const Call& call, Arrays arrays)
        : call(call), first_array(arrays - call.arrays), reader(arrays) {}

    const Call& call;
    std::size_t first_array;
    typename ColumnOf<T, Stored>::Reader reader;
};

// One row of an input. It is copied if the code may change it, and any change is reported.
template <class T, class Stored>
class Argument {
    static constexpr bool is_copy = !std::is_const_v<T> && std::is_copy_constructible_v<T>;
    using Read = decltype(std::declval<Input<T, Stored>>().reader.at(0));

  public:
    Argument(const Input<T, Stored>& input, std::size_t row)
        : input_(input), value_(input.reader.at(row)) {
        if constexpr (is_copy) before_ = state_of(value_);
    }

    ~Argument() {
        if constexpr (is_copy) {
            const Call& call = input_.call;
            if (state_of(value_) != before_) call.change(call.core, input_.first_array);
        }
    }

    T& get() { return value_; }

  private:
    const Input<T, Stored>& input_;
    std::conditional_t<is_copy, T, Read> value_;
    std::uint64_t before_ = 0;
};

}  // namespace skirret::detail
