// Building blocks of the entry loop, which computes each column when an entry first needs it, as
// ROOT does. `entry_loop.py` puts them together.
#pragma once

#include "steps.hpp"

namespace skirret::detail {

// The core's code for why a value is missing, or zero. Of two faults, the higher counts.
using Fault = std::uint32_t;
// The bit of a fault for which ROOT would have thrown. Nothing is computed from such a value.
constexpr Fault kThrows = 1u << 30;

// Thrown where a value that has a fault is used.
struct Faulty {
    Fault fault;
};

// Returns an input of a built-in expression, which inherits only the faults of those that it uses.
template <class T>
const T& used(const T& value, Fault fault) {
    if (fault) [[unlikely]] throw Faulty{fault};
    return value;
}

// The base of whatever is computed at most once for each entry.
class Lazy {
  public:
    bool is_due(std::size_t row) { return std::exchange(row_, row) != row; }
    bool is_known(std::size_t row) const { return row_ == row; }

  private:
    std::size_t row_ = -1;
};

// A column's value for the current entry.
template <class T>
class Cell : public Lazy {
  public:
    ~Cell() { clear(); }

    // Computes the value with `make`. `out_of_bounds` is the fault for an index out of range.
    template <class Make>
    void set(Fault inherited, Fault out_of_bounds, Make make) {
        clear();
        fault = inherited;
        try {
            if (!(inherited & kThrows)) value_ = new (storage_) T(make());
        } catch (const OutOfBounds&) {
            fault = std::max(fault, out_of_bounds);
        } catch (const Faulty& faulty) {
            fault = std::max(fault, faulty.fault);
        }
        if constexpr (!Column<T>::is_object) {
            if (!value_) value_ = new (storage_) T();
        }
    }

    T& get() {
        if (!value_) [[unlikely]] throw Faulty{fault};
        return *value_;
    }

    Fault fault = 0;

  private:
    void clear() {
        if (value_) std::exchange(value_, nullptr)->~T();
    }

    T* value_ = nullptr;
    alignas(T) char storage_[sizeof(T)];
};

// A column that the core has computed for the whole batch. `Stored` is as in `ColumnOf`.
template <class T, class Stored>
class InputCell : public Lazy {
    using Read = decltype(std::declval<Input<T, Stored>>().reader.at(0));
    static constexpr bool is_borrowed = std::is_reference_v<Read>;

  public:
    InputCell(const Call& call, Arrays arrays) : input_(call, arrays), faults_(arrays) {}
    ~InputCell() { clear(); }

    void read(std::size_t row) {
        clear();
        fault = faults_.at(row);
        if constexpr (is_borrowed) {
            // An object that has a fault may not exist.
            if (!fault) value_ = std::addressof(input_.reader.at(row));
        } else {
            value_ = new (storage_) T(input_.reader.at(row));
        }
        if (value_) before_ = state();
    }

    auto& get() {
        if (!value_) [[unlikely]] throw Faulty{fault};
        return *value_;
    }

    Fault fault = 0;

  private:
    std::uint64_t state() const {
        if constexpr (std::is_arithmetic_v<T> || std::is_const_v<std::remove_reference_t<Read>>) {
            return 0;
        } else {
            return state_of(*value_);
        }
    }

    void clear() {
        if (!value_) return;
        if (state() != before_) input_.call.change(input_.call.core, input_.first_array);
        if constexpr (!is_borrowed) value_->~T();
        value_ = nullptr;
    }

    Input<T, Stored> input_;
    Column<Fault>::Reader faults_;
    std::remove_reference_t<Read>* value_ = nullptr;
    std::uint64_t before_ = 0;
    alignas(T) char storage_[is_borrowed ? 1 : sizeof(T)];
};

// Whether the current entry passes a filter.
struct LoopCut : Lazy {
    bool has_passed = false;
};

// A `Range`. As in ROOT, once it has ended, the steps above it are no longer evaluated.
struct RangeCut : LoopCut {
    explicit RangeCut(const std::uint64_t* numbers)
        : count(numbers[0]), begin(numbers[1]), end(numbers[2]), stride(numbers[3]) {}

    bool has_ended() const { return count >= end; }
    bool takes_next() { return ++count > begin && (count - 1 - begin) % stride == 0; }

    std::uint64_t count;
    std::uint64_t begin;
    std::uint64_t end;
    std::uint64_t stride;
};

// Collects a cell's values for the core, with a zero for each entry that did not compute it.
template <class T, class Stored>
class Output {
  public:
    explicit Output(const Call& call) : values_(call), faults_(call) {}

    void add(Cell<T>& cell, std::size_t row) {
        cell.is_known(row) ? values_.add(cell.get()) : values_.skip();
        faults_.add(cell.is_known(row) ? cell.fault : 0);
    }

    void give(const Call& call) {
        values_.give(call);
        faults_.give(call);
    }

  private:
    typename ColumnOf<T, Stored>::Writer values_;
    Column<Fault>::Writer faults_;
};

// Returns one of the `count` values that a `Vary` has computed.
template <class Options>
const auto& variant_of(const Options& options, std::size_t idx, std::size_t count) {
    if (options.size() != count) fail("there is not one value for each variation");
    return options[idx];
}

// Hands one value to the core, as an argument for `computed_by_core`.
template <class T, class Stored>
void give_argument(Call call, const T& value) {
    call.num_rows = 1;
    typename ColumnOf<T, Stored>::Writer writer(call);
    writer.add(value);
    writer.give(call);
}

// Has the core run a step that C++ cannot, such as a Python function, and returns its value.
template <class T, class Stored>
T computed_by_core(const Call& call, std::size_t cell_idx) {
    // The arguments and results of `Call::compute`, passed to a callback as one pointer.
    struct Request {
        const Call& call;
        std::size_t cell_idx;
        void* const* arrays;
        bool is_in_bounds;
    } request{call, cell_idx, nullptr, true};
    const auto ask = [](void* context) {
        auto& [call, cell_idx, arrays, is_in_bounds] = *static_cast<Request*>(context);
        arrays = call.compute(call.core, cell_idx, &is_in_bounds);
    };
    skirret_unguarded(ask, &request);
    if (!request.arrays) throw Raised();
    if (!request.is_in_bounds) throw OutOfBounds();
    return typename ColumnOf<T, Stored>::Reader(request.arrays).at(0);
}

// Runs the loop over a batch. `Entries` is the generated struct, with the cells and `run_entry`.
template <class Entries>
void run_entries(const Call& call) {
    run_guarded(call, [](void* context) {
        auto& progress = *static_cast<Progress*>(context);
        auto arrays = progress.call.arrays;
        Entries entries{progress.call, progress, arrays};
        for (; entries.row < progress.call.num_rows; ++entries.row) {
            progress.row = entries.row;
            entries.run_entry();
        }
        entries.give();
    });
}

}  // namespace skirret::detail
