// RNode: a handle through which C++ makes one of Python's frames, or adds steps to it.
#pragma once

#include <functional>
#include <string_view>

#include "kept.hpp"
#include "messages.hpp"

namespace skirret::detail {

// A step's code: an expression, or a callable. That is kept as a `std::function`, since no other
// library could name the type of a lambda.
class Code {
  public:
    Code(std::string_view expression) : text_(expression) {}
    Code(const std::string& expression) : text_(expression) {}
    Code(const char* expression) : text_(expression) {}

    template <class Callable, class Erased = decltype(std::function(std::declval<Callable>()))>
    Code(Callable callable)
        : text_(typeid(Erased).name()), arity_(arity_of(static_cast<Erased*>(nullptr))) {
        number_ = skirret_keep<Erased>(std::move(callable));
    }

    bool is_expression() const { return arity_ < 0; }
    void write_to(Writer& writer) const {
        is_expression() ? writer.put(text_) : writer.list_of(text_, number_, arity_);
    }

  private:
    template <class Result, class... Parameters>
    static int arity_of(std::function<Result(Parameters...)>*) {
        return sizeof...(Parameters);
    }

    std::string text_;
    int arity_ = -1;
    std::size_t number_ = 0;
};

}  // namespace skirret::detail

namespace ROOT::RDF {

using ColumnNames_t = std::vector<std::string>;

// A booked result that is a number, or the frame of a `Snapshot`.
template <class T>
class RResultPtr : public skirret::detail::Handle {
  public:
    explicit RResultPtr(Handle handle) : Handle(handle) {}
    T GetValue() const { return skirret::detail::ask("call", *this, "GetValue").template get<T>(); }
    T operator*() const { return GetValue(); }
};

// A node of an RDataFrame's graph. The node itself is in Python.
class RNode : public skirret::detail::Handle {
    using Code = skirret::detail::Code;
    using Name = std::string_view;
    using Names = ColumnNames_t;

    template <class Result, class... Arguments>
    Result call(const char* method, const Arguments&... arguments) const {
        return skirret::detail::ask("call", *this, method, arguments...).template get<Result>();
    }

    template <class... Arguments>
    RNode step(const char* method, const Code& code, const Names& columns,
               const Arguments&... others) const {
        return skirret::detail::ask("add_step", *this, method, code, columns, others...)
            .template get<RNode>();
    }

    template <class... Arguments>
    static RNode opened(const Arguments&... arguments) {
        return skirret::detail::ask("open_frame", arguments...).template get<RNode>();
    }

    template <class Columns>
    RResultPtr<RNode> snapshot(Name table, Name file, const Columns& columns) const {
        return RResultPtr<RNode>(call<Handle>("Snapshot", table, file, columns));
    }

  public:
    explicit RNode(Handle handle) : Handle(handle) {}
    explicit RNode(ULong64_t num_entries) : RNode(opened(num_entries)) {}
    RNode(Name table, Name files, const Names& columns = {})
        : RNode(opened(table, files, columns)) {}
    RNode(Name table, const Names& files, const Names& columns = {})
        : RNode(opened(table, files, columns)) {}
    RNode(Name table, std::initializer_list<std::string> files, const Names& columns = {})
        : RNode(opened(table, Names(files), columns)) {}

    static RNode read_from(skirret::detail::Reader& reader) {
        return RNode(Handle::read_from(reader));
    }

#define SKIRRET_DEFINITION(Method)                                               \
    RNode Method(Name name, const Code& code, const Names& columns = {}) const { \
        return step(#Method, code, columns, name);                               \
    }
    SKIRRET_DEFINITION(Define)
    SKIRRET_DEFINITION(DefineSlot)
    SKIRRET_DEFINITION(DefineSlotEntry)
    SKIRRET_DEFINITION(Redefine)
    SKIRRET_DEFINITION(RedefineSlot)
    SKIRRET_DEFINITION(RedefineSlotEntry)
#undef SKIRRET_DEFINITION

    RNode DefinePerSample(Name name, const Code& code) const {
        return step("DefinePerSample", code, {}, name);
    }

    RNode Filter(const Code& code, Name name = "") const { return step("Filter", code, {}, name); }
    RNode Filter(const Code& code, const Names& columns, Name name = "") const {
        return step("Filter", code, columns, name);
    }
    RNode Filter(const Code& code, std::initializer_list<std::string> columns,
                 Name name = "") const {
        return step("Filter", code, columns, name);
    }

    // `Vary(columns, code, [its columns,] tags or their number, [name])`.
#define SKIRRET_VARY(Varied, Tags)                                                     \
    RNode Vary(Varied varied, Name expression, Tags tags, Name name = "") const {      \
        return step("Vary", expression, {}, varied, tags, name);                       \
    }                                                                                  \
    template <class Callable>                                                          \
    requires(!std::is_convertible_v<Callable, Name>) RNode Vary(                       \
        Varied varied, Callable code, const Names& columns, Tags tags, Name name = "") \
    const { return step("Vary", code, columns, varied, tags, name); }
    SKIRRET_VARY(Name, const Names&)
    SKIRRET_VARY(Name, std::size_t)
    SKIRRET_VARY(const Names&, const Names&)
    SKIRRET_VARY(const Names&, std::size_t)
    SKIRRET_VARY(std::initializer_list<std::string>, const Names&)
    SKIRRET_VARY(std::initializer_list<std::string>, std::size_t)
#undef SKIRRET_VARY

    RNode Alias(Name alias, Name column) const { return call<RNode>("Alias", alias, column); }
    RNode Range(unsigned end) const { return call<RNode>("Range", end); }
    RNode Range(unsigned begin, unsigned end, unsigned stride = 1) const {
        return call<RNode>("Range", begin, end, stride);
    }
    RNode FilterAvailable(Name column) const { return call<RNode>("FilterAvailable", column); }
    RNode FilterMissing(Name column) const { return call<RNode>("FilterMissing", column); }
    template <class T>
    RNode DefaultValueFor(Name column, const T& value) const {
        return call<RNode>("DefaultValueFor", column, value);
    }

    bool HasColumn(Name column) const { return call<bool>("HasColumn", column); }
    std::string GetColumnType(Name column) const {
        return call<std::string>("GetColumnType", column);
    }
    Names GetColumnNames() const { return call<Names>("GetColumnNames"); }
    Names GetDefinedColumnNames() const { return call<Names>("GetDefinedColumnNames"); }
    Names GetFilterNames() const { return call<Names>("GetFilterNames"); }
    unsigned GetNSlots() const { return call<unsigned>("GetNSlots"); }

    RResultPtr<ULong64_t> Count() const { return RResultPtr<ULong64_t>(call<Handle>("Count")); }
#define SKIRRET_ACTION(Method)                                    \
    RResultPtr<double> Method(Name column) const {                \
        return RResultPtr<double>(call<Handle>(#Method, column)); \
    }
    SKIRRET_ACTION(Sum)
    SKIRRET_ACTION(Mean)
    SKIRRET_ACTION(StdDev)
    SKIRRET_ACTION(Min)
    SKIRRET_ACTION(Max)
#undef SKIRRET_ACTION

    RResultPtr<RNode> Snapshot(Name table, Name file, Name pattern = "") const {
        return snapshot(table, file, pattern);
    }
    RResultPtr<RNode> Snapshot(Name table, Name file, const Names& columns) const {
        return snapshot(table, file, columns);
    }
    RResultPtr<RNode> Snapshot(Name table, Name file,
                               std::initializer_list<std::string> columns) const {
        return snapshot(table, file, Names(columns));
    }
};

inline RNode AsRNode(RNode frame) { return frame; }

}  // namespace ROOT::RDF

namespace ROOT {

using RDataFrame = RDF::RNode;

inline unsigned GetThreadPoolSize() {
    return skirret::detail::ask("thread_pool_size").get<unsigned>();
}

}  // namespace ROOT
