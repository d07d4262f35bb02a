// The process of a contestant that is written in C++.
//
//     PROGRAM QUERY FORMAT TABLE FILE
#pragma once

#include <TH1D.h>

#include <iostream>
#include <string>
#include <vector>

#include "../protocol.hpp"

using Histograms = std::vector<TH1D>;

struct Job {
    std::string query, format, table, path;
};

inline Answer bin_contents(const Histograms& histograms) {
    Answer answer;
    for (const TH1D& histogram : histograms) {
        answer.emplace_back(histogram.GetArray(), histogram.GetArray() + histogram.GetNcells());
    }
    return answer;
}

inline int serve(int argc, char** argv, Histograms (*run)(const Job&)) {
    if (argc != 5) {
        std::cerr << "usage: " << argv[0] << " QUERY FORMAT TABLE FILE\n";
        return 2;
    }
    const Job job{argv[1], argv[2], argv[3], argv[4]};
    TH1::AddDirectory(false);  // Results outlive their file.
    serve([&] { return run(job); }, bin_contents);
    return 0;
}
