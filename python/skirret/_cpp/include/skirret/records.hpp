// Assembles a file's objects from the flat arrays of their members, and takes them apart again.
#pragma once

#include <tuple>

#include "columns.hpp"

namespace skirret::detail {

template <class T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <class T>
concept FixedArray = std::is_array_v<T> || requires(T array) { array.fill(array[0]); };

// Whether `To` can hold every value of `From`. A file does not say whether an enum is signed.
template <class To, class From>
constexpr bool holds_all_of() {
    if constexpr (std::is_enum_v<To>) {
        return std::is_integral_v<From> && sizeof(To) >= sizeof(From);
    } else {
        using UserType = std::numeric_limits<To>;
        using Stored = std::numeric_limits<From>;
        return UserType::is_integer == Stored::is_integer && UserType::digits >= Stored::digits &&
               UserType::is_signed >= Stored::is_signed;
    }
}

// Calls `visit` for each item of an array that stands for an `Item` of the file's list. A tree has
// an array of any shape as one list, and an RNTuple has lists of lists.
template <class Item, class Array, class Visit>
void for_each_item(Array& array, Visit& visit) {
    for (auto& inner : array) {
        if constexpr (FixedArray<std::remove_cvref_t<decltype(inner)>> && !is_list<Item>) {
            for_each_item<Item>(inner, visit);
        } else {
            visit(inner);
        }
    }
}

template <class To, class From>
concept TakesNumbersAtOnce = std::is_arithmetic_v<typename To::value_type> &&
                             requires(To to, From from) { to.assign(from.begin(), from.end()); };

// Sets a member of the user's type to the file's value, or the reverse.
template <class To, class From>
void assign(To& to, From&& from) {
    using FromType = std::remove_cvref_t<From>;
    if constexpr (Number<To> && Number<FromType>) {
        to = static_cast<To>(from);
    } else if constexpr (std::is_same_v<To, FromType> && !is_list<To>) {
        to = std::forward<From>(from);
    } else if constexpr (FixedArray<To>) {
        std::size_t count = 0;
        auto set = [&](auto& item) {
            if (count < from.size()) assign(item, from[count]);
            ++count;
        };
        for_each_item<typename FromType::value_type>(to, set);
        if (count != from.size()) fail("an array of a class has another length than in the file");
    } else if constexpr (FixedArray<FromType>) {
        auto add = [&](const auto& item) {
            to.emplace_back();
            assign(to.back(), item);
        };
        for_each_item<typename To::value_type>(from, add);
    } else if constexpr (requires {
                             to.first;
                             from.first;
                         }) {
        assign(to.first, from.first);
        assign(to.second, from.second);
    } else if constexpr (TakesNumbersAtOnce<To, FromType>) {
        to.assign(from.begin(), from.end());
    } else {
        to.clear();
        for (auto&& element : from) {
            if constexpr (requires { typename To::mapped_type; }) {
                std::pair<typename To::key_type, typename To::mapped_type> entry;
                assign(entry, element);
                to.insert(std::move(entry));
            } else {
                typename To::value_type item{};
                assign(item, element);
                if constexpr (requires { to.push_back(item); }) {
                    to.push_back(std::move(item));
                } else {
                    to.insert(std::move(item));
                }
            }
        }
    }
}

// Whether a member of the user's type can stand for one of the file's.
template <class UserType, class Stored>
constexpr bool can_stand_for() {
    if constexpr (Number<UserType> || Number<Stored>) {
        if constexpr (Number<UserType> && Number<Stored>) return holds_all_of<UserType, Stored>();
        return false;
    } else if constexpr (requires(UserType own, Stored stored) {
                             own.first;
                             stored.first;
                         }) {
        return can_stand_for<std::remove_const_t<decltype(UserType::first)>,
                             std::remove_const_t<decltype(Stored::first)>>() &&
               can_stand_for<decltype(UserType::second), decltype(Stored::second)>();
    } else if constexpr (std::is_same_v<UserType, Stored>) {
        return true;
    } else if constexpr (std::is_array_v<UserType> && requires { typename Stored::value_type; }) {
        using Item = typename Stored::value_type;
        return can_stand_for<std::conditional_t<is_list<Item>, std::remove_extent_t<UserType>,
                                                std::remove_all_extents_t<UserType>>,
                             Item>();
    } else if constexpr (requires {
                             typename UserType::value_type;
                             typename Stored::value_type;
                         }) {
        return can_stand_for<typename UserType::value_type, typename Stored::value_type>();
    } else {
        return false;
    }
}

// Whether `T` can be initialised from a value for each of `Members`, and one more.
template <class T, class... Members>
concept takes_one_more =
    requires { T{{std::declval<std::remove_all_extents_t<Members>>()}..., {}}; };

// Whether a class has further members. An aggregate's are counted; otherwise sizes are compared.
template <class T, class... Members>
constexpr bool has_other_members() {
    if constexpr (std::is_aggregate_v<T>) {
        return takes_one_more<T, Members...>;
    } else {
        std::size_t size = std::is_polymorphic_v<T> ? 2 * sizeof(void*) : 0;
        ((size += -size % alignof(Members) + sizeof(Members)), ...);
        return sizeof(T) > std::max<std::size_t>(size + -size % alignof(T), 1);
    }
}

template <class Members>
using ValueOf = decltype(std::declval<typename Members::Reader>().at(0));

// A column of a file's objects, made of the columns `Members`. The generated `Class` has the C++
// type as `Value`, `members(object)` to tie the stored members, and `check` to refuse a mismatch.
template <class Class, class... Members>
struct RecordColumn {
    using Value = typename Class::Value;
    static constexpr bool is_object = false;
    static constexpr Form form{0, Class::key};

    struct Reader {
        explicit Reader([[maybe_unused]] Arrays arrays)
            : readers{typename Members::Reader(arrays)...} {}

        Value at(std::size_t idx) const {
            Value object{};
            std::apply([&](auto&... member) { read(idx, member...); }, Class::members(object));
            return object;
        }

        template <class... UserType>
        void read([[maybe_unused]] std::size_t idx, UserType&... member) const {
            Class::template check<(can_stand_for<UserType, ValueOf<Members>>() && ...),
                                  has_other_members<Value, UserType...>()>();
            std::apply([&](const auto&... reader) { (assign(member, reader.at(idx)), ...); },
                       readers);
        }

        std::tuple<typename Members::Reader...> readers;
    };

    struct Writer : ValueWriter<Value, Writer> {
        explicit Writer([[maybe_unused]] const Call& call)
            : writers{typename Members::Writer(call)...} {}

        void add(const Value& object) {
            std::apply([&](const auto&... member) { write(member...); }, Class::members(object));
        }

        template <class... UserType>
        void write(const UserType&... member) {
            std::apply([&](auto&... writer) { (writer.add(as<ValueOf<Members>>(member)), ...); },
                       writers);
        }

        template <class Stored, class UserType>
        static Stored as(const UserType& member) {
            Stored value{};
            assign(value, member);
            return value;
        }

        void give([[maybe_unused]] const Call& call) {
            std::apply([&](auto&... writer) { (writer.give(call), ...); }, writers);
        }

        std::tuple<typename Members::Writer...> writers;
    };
};

// A column of one of ROOT's vectors, whose constructor takes the stored members in their order.
// `Class::coordinates(vector)` returns them.
template <class Class, class... Numbers>
struct VectorColumn {
    using Value = typename Class::Value;
    static constexpr bool is_object = false;
    static constexpr Form form{0, Class::key};

    struct Reader {
        explicit Reader(Arrays arrays) : readers{typename Numbers::Reader(arrays)...} {}

        Value at(std::size_t idx) const {
            return std::apply([&](const auto&... reader) { return Value(reader.at(idx)...); },
                              readers);
        }

        std::tuple<typename Numbers::Reader...> readers;
    };

    struct Writer : ValueWriter<Value, Writer> {
        explicit Writer(const Call& call) : writers{typename Numbers::Writer(call)...} {}

        void add(const Value& vector) {
            const auto coordinates = Class::coordinates(vector);
            auto next = coordinates.begin();
            std::apply([&](auto&... writer) { (writer.add(*next++), ...); }, writers);
        }

        void give(const Call& call) {
            std::apply([&](auto&... writer) { (writer.give(call), ...); }, writers);
        }

        std::tuple<typename Numbers::Writer...> writers;
    };
};

// A result that goes to the core as flat arrays, where it would otherwise stay in C++.
template <class Stored>
struct Flat {
    Flat() = default;

    template <class FromType>
    explicit Flat(const FromType& source) {
        assign(value, source);
    }

    ValueOf<Stored> value{};
};

// A column of `Flat` values, in the same arrays as `Stored`.
template <class Stored>
struct Column<Flat<Stored>> : Stored {
    struct Writer : ValueWriter<Flat<Stored>, Writer> {
        explicit Writer(const Call& call) : writer(call) {}
        void add(const Flat<Stored>& flat) { writer.add(flat.value); }
        void give(const Call& call) { writer.give(call); }
        typename Stored::Writer writer;
    };
};

}  // namespace skirret::detail
