// Proves that constants such as tables of scale factors are immutable, and serialises them.
#pragma once

#include "columns.hpp"

namespace skirret::detail {

template <class T>
constexpr bool is_pair = requires { []<class A, class B>(const std::pair<A, B>*) {}((T*)nullptr); };

template <class T>
constexpr bool is_container = is_list<T> || requires { typename T::allocator_type; } || requires {
    []<class A, std::size_t n>(const std::array<A, n>*) {}((T*)nullptr);
};

// Whether no code can change a variable of this type, or anything that it leads to.
template <class T>
constexpr bool is_immutable() {
    using Plain = std::remove_cv_t<std::remove_all_extents_t<T>>;
    if constexpr (std::is_arithmetic_v<Plain> || std::is_enum_v<Plain>) {
        return true;
    } else if constexpr (is_pair<Plain>) {
        return is_immutable<typename Plain::first_type>() &&
               is_immutable<typename Plain::second_type>();
    } else if constexpr (is_container<Plain>) {
        return is_immutable<typename Plain::value_type>();
    } else {
        return false;
    }
}

// Whether a container or a pair holds only its items. A user's class may hold more.
template <class T>
bool has_only_items() {
    if constexpr (requires { typename T::key_compare; }) {
        if (!std::is_empty_v<typename T::key_compare>) return false;
    } else if constexpr (requires { typename T::hasher; }) {
        if (!std::is_empty_v<typename T::hasher> || !std::is_empty_v<typename T::key_equal>) {
            return false;
        }
    }
    const std::string_view name = typeid(T).name();
    return name.starts_with("St") || name.starts_with("NSt") || name.starts_with("N4ROOT6VecOps");
}

// Appends the bytes of an immutable value. Returns false if they are not all known.
template <class T>
bool append_contents(std::string& out, const T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
        out.append(reinterpret_cast<const char*>(&value), sizeof value);
        return true;
    } else if constexpr (is_pair<T>) {
        return has_only_items<T>() && append_contents(out, value.first) &&
               append_contents(out, value.second);
    } else if constexpr (requires { std::begin(value) != std::end(value); }) {
        if (!std::is_array_v<T> && !has_only_items<T>()) return false;
        for (const auto& item : value) {
            out.push_back('+');
            if (!append_contents(out, item)) return false;
        }
        out.push_back('.');
        return true;
    } else {
        return false;
    }
}

// A function that passes the contents of a constant to `take`, if they are known.
using ShowContents = void (*)(void (*take)(const char* bytes, std::size_t size));

// Returns the `ShowContents` for the variable that `Getter` returns. Null if `T` may change.
template <class T, class Getter>
constexpr ShowContents contents_of_constant(Getter) {
    if constexpr (std::is_const_v<T> && is_immutable<T>()) {
        return [](void (*take)(const char*, std::size_t)) {
            std::string contents;
            if (append_contents(contents, Getter{}())) take(contents.data(), contents.size());
        };
    } else {
        return nullptr;
    }
}

}  // namespace skirret::detail
