// Columns of a TTree and of an RNTuple under the same names, so that each loop is written once.
//
// Call a column with an entry to read that entry. Nothing else is read, so a failed cut spares
// the columns behind it.
#pragma once

#include <TLeaf.h>
#include <TTree.h>

#include <ROOT/RNTupleReader.hxx>
#include <ROOT/RVec.hxx>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <utility>

using Entry = std::uint64_t;

// A TTree is read branch by branch, which avoids the overheads of `TTreeReader`.

inline auto entries(TTree& tree) { return std::views::iota(Entry{0}, Entry(tree.GetEntries())); }

template <class T>
auto number(TTree& tree, const std::string& name) {
    auto value = std::make_unique<T>();
    TBranch* branch = nullptr;
    tree.SetBranchAddress(name.c_str(), value.get(), &branch);
    return [branch, value = std::move(value)](Entry entry) {
        branch->GetEntry(entry);
        return *value;
    };
}

inline auto counter(TTree& tree, const std::string& name) {
    return number<std::uint32_t>(tree, name);
}

template <class T>
auto list(TTree& tree, const std::string& name) {
    auto values = std::make_unique<T[]>(tree.GetLeaf(name.c_str())->GetLeafCount()->GetMaximum());
    TBranch* branch = nullptr;
    tree.SetBranchAddress(name.c_str(), values.get(), &branch);
    return [branch, values = std::move(values)](Entry entry) {
        const int bytes = branch->GetEntry(entry);
        return std::span<const T>(values.get(), bytes / sizeof(T));
    };
}

// An RNTuple is read through views, straight from the page where the type allows it.

inline auto entries(ROOT::RNTupleReader& reader) { return reader.GetEntryRange(); }

template <class T>
auto number(ROOT::RNTupleReader& reader, const std::string& name) {
    return reader.GetDirectAccessView<T>(name);
}

inline auto counter(ROOT::RNTupleReader& reader, const std::string& name) {
    return reader.GetView<ROOT::RNTupleCardinality<std::uint32_t>>(name);
}

template <class T>
auto list(ROOT::RNTupleReader& reader, const std::string& name) {
    return reader.GetView<ROOT::RVec<T>>(name);
}
