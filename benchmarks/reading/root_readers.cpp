// ROOT's ways to read a TTree's column of floats.
//
//     root_readers get-entry|get-bulk-entries|tree-reader|rdataframe FILE TABLE COLUMN

#include <TBufferFile.h>
#include <TFile.h>
#include <TTree.h>
#include <TTreeReader.h>
#include <TTreeReaderValue.h>

#include <ROOT/RDataFrame.hxx>
#include <cstring>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>

#include "../protocol.hpp"

namespace {

struct Job {
    const char *path, *table, *column;

    // Opens the file afresh, and calls `read(tree, column)`.
    auto run(auto read) const {
        TFile file(path);
        auto* tree = file.Get<TTree>(table);
        if (!tree || !tree->GetBranch(column)) throw std::runtime_error("no such column");
        tree->SetCacheSize(0);  // Over a warm page cache, it would only add a copy.
        return read(*tree, column);
    }
};

// A pure read gives the number of entries, and adds the values to `sum` only if there is one.

Long64_t get_entry(TTree& tree, const char* column, double* sum) {
    float value;
    TBranch* branch = nullptr;
    tree.SetBranchAddress(column, &value, &branch);
    const Long64_t entries = branch->GetEntries();
    Long64_t entry = 0;
    for (; entry < entries && branch->GetEntry(entry) > 0; ++entry) {
        if (sum) *sum += value;
    }
    return entry;
}

Long64_t get_bulk_entries(TTree& tree, const char* column, double* sum) {
    static TBufferFile buffer(TBuffer::kWrite);  // Kept between runs, as Skirret's is.
    TBranch* branch = tree.GetBranch(column);
    Long64_t entry = 0;
    while (entry < branch->GetEntries()) {
        const int count = branch->GetBulkRead().GetBulkEntries(entry, buffer);
        if (count <= 0) break;
        for (int i = 0; sum && i < count; ++i) {
            float value;  // The values follow a header of any length, so they are not aligned.
            std::memcpy(&value, buffer.GetCurrent() + i * sizeof value, sizeof value);
            *sum += value;
        }
        entry += count;
    }
    return entry;
}

double tree_reader(TTree& tree, const char* column) {
    TTreeReader reader(&tree);
    TTreeReaderValue<float> value(reader, column);
    double sum = 0;
    while (reader.Next()) sum += *value;
    return sum;
}

double rdataframe(TTree& tree, const char* column) {
    return *ROOT::RDataFrame(tree).Sum<float>(column);
}

// Summing would take longer than a bulk read, so one pass off the clock does it.
template <auto read>
void serve_read(const Job& job) {
    const auto pass = [&](double* sum) {
        return job.run([&](TTree& tree, const char* column) { return read(tree, column, sum); });
    };
    double sum = 0;
    pass(&sum);
    serve([&] { return pass(nullptr); }, [&](double entries) { return Answer{{entries, sum}}; });
}

template <auto add_up>
void serve_sum(const Job& job) {
    serve([&] { return job.run(add_up); }, [](double sum) { return Answer{{sum}}; });
}

const std::map<std::string, void (*)(const Job&)> kReaders = {
    {"get-entry", serve_read<get_entry>},
    {"get-bulk-entries", serve_read<get_bulk_entries>},
    {"tree-reader", serve_sum<tree_reader>},
    {"rdataframe", serve_sum<rdataframe>},
};

}  // namespace

int main(int argc, char** argv) {
    if (argc != 5 || !kReaders.contains(argv[1])) {
        std::cerr << "usage: root_readers READER FILE TABLE COLUMN\n";
        return 2;
    }
    kReaders.at(argv[1])({argv[2], argv[3], argv[4]});
}
