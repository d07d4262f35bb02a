// Converts a column's flat arrays into C++ values, and back.
//
// Numbers are one array. A list or a string is its offsets, and then its items' arrays. A
// four-vector is one array for each coordinate. Any other object stays in C++, and is passed as its
// address.
#pragma once

#include "elementwise.hpp"
#include "four_vectors.hpp"

namespace skirret::detail {

// The input arrays and the callbacks for one batch. It must match the struct in `native.rs`.
struct Call {
    std::size_t num_rows;
    // The input arrays. They are copies, so code may change them.
    void* const* arrays;
    void* core;
    // Passes the next flat array of the result to the core.
    void (*give)(void* core, const void* array, std::size_t num_bytes);
    // Has the core call `release(objects)` once the batch is done.
    void (*keep)(void* core, void* objects, void (*release)(void*));
    // Reports an error. A null message means an index out of bounds, after which the call goes on.
    void (*fail)(void* core, std::size_t row, std::size_t cell_idx, const char* message);
    // Reports that the code has changed the column that starts at this array.
    void (*change)(void* core, std::size_t array_idx);
    // Has the core compute a cell of an entry loop from the arrays just given. Null on failure.
    void* const* (*compute)(void* core, std::size_t cell_idx, bool* is_in_bounds);
};

// A column's type for the core: its levels of lists, and the name of what is inside them.
struct Form {
    int depth;
    const char* inside;
};

// A cursor over the input arrays, which each reader advances past its own.
using Arrays = void* const*&;

// Reads and writes a column of `T`. This general case is for objects, which stay in C++.
template <class T, class = void>
struct Column {
    static constexpr bool is_object = true;
    static constexpr Form form{0, "object"};

    // Views the input arrays of a column. `at` returns one row's value.
    struct Reader {
        explicit Reader(Arrays arrays) : objects(static_cast<T* const*>(*arrays++)) {}

        T& at(std::size_t row) const {
            if (!objects[row]) throw OutOfBounds();
            return *objects[row];
        }

        T* const* objects;
    };

    // Collects a step's values, and hands them to the core as arrays.
    class Writer {
      public:
        explicit Writer(const Call& call) : store_(new Store(call.num_rows)) {
            call.keep(call.core, store_, [](void* store) { delete static_cast<Store*>(store); });
        }

        // Constructs the object in place, since its class need not be movable.
        template <class Make>
        void add_result(Make make) {
            store_->objects.push_back(new (store_->room + store_->objects.size()) T(make()));
        }

        void skip() { store_->objects.push_back(nullptr); }
        void give(const Call& call) {
            call.give(call.core, store_->objects.data(), call.num_rows * sizeof(T*));
        }

      private:
        // The memory of one call's objects, which the core releases.
        struct Store {
            explicit Store(std::size_t count)
                : count(count), room(std::allocator<T>().allocate(count)) {}

            ~Store() {
                for (T* object : objects) {
                    if (object) object->~T();
                }
                std::allocator<T>().deallocate(room, count);
            }

            std::size_t count;
            T* room;
            RVec<T*> objects;
        };

        Store* store_;
    };
};

// The base of the writers of values, as opposed to objects. A skipped row is a default value.
template <class T, class Writer>
struct ValueWriter {
    template <class Make>
    void add_result(Make make) {
        static_cast<Writer*>(this)->add(make());
    }

    void skip() { static_cast<Writer*>(this)->add(T()); }
};

template <class T>
constexpr const char* number_name() {
    constexpr const char* integers[][2] = {
        {"uint8", "int8"}, {"uint16", "int16"}, {"uint32", "int32"}, {"uint64", "int64"}};
    if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? "float32" : "float64";
    return std::is_same_v<T, bool> ? "bool"
                                   : integers[__builtin_ctz(sizeof(T))][std::is_signed_v<T>];
}

// A column of numbers: one array.
template <class T>
struct Column<T, std::enable_if_t<std::is_arithmetic_v<T> && sizeof(T) <= 8>> {
    static constexpr bool is_object = false;
    static constexpr Form form{0, number_name<T>()};

    struct Reader {
        explicit Reader(Arrays arrays) : numbers(static_cast<T*>(*arrays++)) {}
        T at(std::size_t idx) const { return numbers[idx]; }
        T* numbers;
    };

    struct Writer : ValueWriter<T, Writer> {
        explicit Writer(const Call& call) { numbers.reserve(call.num_rows); }
        void add(T number) { numbers.push_back(number); }
        void give(const Call& call) {
            call.give(call.core, numbers.data(), numbers.size() * sizeof(T));
        }
        RVec<T> numbers;
    };
};

// A column of four-vectors: an array for each coordinate.
template <template <class> class System>
struct Column<ROOT::Math::LorentzVector<System<double>>> {
    using Vector = ROOT::Math::LorentzVector<System<double>>;
    static constexpr const char* names[][2] = {{"PxPyPzE", "PxPyPzM"}, {"PtEtaPhiE", "PtEtaPhiM"}};
    static constexpr bool is_object = false;
    static constexpr Form form{0, names[System<double>::is_polar][System<double>::has_mass]};

    struct Reader {
        explicit Reader(Arrays arrays) : a(arrays), b(arrays), c(arrays), d(arrays) {}
        Vector at(std::size_t idx) const {
            return Vector().keep(a.at(idx), b.at(idx), c.at(idx), d.at(idx));
        }
        Column<double>::Reader a;
        Column<double>::Reader b;
        Column<double>::Reader c;
        Column<double>::Reader d;
    };

    struct Writer : ValueWriter<Vector, Writer> {
        explicit Writer(const Call& call) : a(call), b(call), c(call), d(call) {}

        void add(const Vector& vector) {
            double at[4];
            vector.GetCoordinates(at);
            a.add(at[0]);
            b.add(at[1]);
            c.add(at[2]);
            d.add(at[3]);
        }

        void give(const Call& call) {
            a.give(call);
            b.give(call);
            c.give(call);
            d.give(call);
        }
        Column<double>::Writer a;
        Column<double>::Writer b;
        Column<double>::Writer c;
        Column<double>::Writer d;
    };
};

// A column of lists: offsets, and the column of their items.
template <class List, class Items = Column<typename List::value_type>>
struct ListColumn {
    using T = typename List::value_type;
    static constexpr bool is_object = false;
    static constexpr Form form{Items::form.depth + 1, Items::form.inside};

    struct Reader {
        explicit Reader(Arrays arrays) : offsets(arrays), items(arrays) {}

        List at(std::size_t idx) const {
            const std::size_t start = offsets.at(idx);
            const std::size_t count = offsets.at(idx + 1) - start;
            // A list of numbers is a view, so a row costs no copy. The batch outlives the call.
            if constexpr (std::is_arithmetic_v<T> && is_list<List>) {
                return List(items.numbers + start, count);
            } else {
                List list;
                if constexpr (requires {
                                  list.reserve(count);
                                  list.push_back(items.at(start));
                              }) {
                    list.reserve(count);
                    for (auto item = start; item < start + count; ++item)
                        list.push_back(items.at(item));
                } else {
                    for (auto item = start; item < start + count; ++item)
                        list.insert(items.at(item));
                }
                return list;
            }
        }

        Column<std::uint32_t>::Reader offsets;
        typename Items::Reader items;
    };

    struct Writer : ValueWriter<List, Writer> {
        explicit Writer(const Call& call) : offsets(call), items(call) { offsets.add(0); }

        void add(const List& list) {
            if ((num_items += list.size()) > INT_MAX) fail("a batch has too many items");
            for (const auto& item : list) items.add(item);
            offsets.add(num_items);
        }

        void give(const Call& call) {
            offsets.give(call);
            items.give(call);
        }

        std::size_t num_items = 0;
        Column<std::uint32_t>::Writer offsets;
        typename Items::Writer items;
    };
};

// A column of RVecs, unless their items are objects.
template <class T>
struct Column<RVec<T>, std::enable_if_t<!Column<T>::is_object>> : ListColumn<RVec<T>> {};

// A column of vectors, unless their items are objects.
template <class T>
struct Column<std::vector<T>, std::enable_if_t<!Column<T>::is_object>>
    : ListColumn<std::vector<T>> {};

// A partial specialisation, so that code without strings instantiates none of it.
template <class T>
struct Column<T, std::enable_if_t<std::is_same_v<T, std::string>>> : ListColumn<T> {
    static constexpr Form form{0, "text"};
};

}  // namespace skirret::detail
