// The C++ side of the protocol that `benchmarks/worker.py` describes.
//
//     PROGRAM QUERY FORMAT TABLE FILE
#pragma once

#include <TH1D.h>

#include <chrono>
#include <iomanip>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

using Histograms = std::vector<TH1D>;

struct Job {
    std::string query, format, table, path;
};

inline void reply(double seconds, const Histograms& histograms) {
    std::cout << std::setprecision(17) << R"({"seconds": )" << seconds << R"(, "histograms": [)";
    for (const char* separator = ""; const TH1D& histogram : histograms) {
        std::cout << std::exchange(separator, ", ") << "[" << histogram.GetBinContent(0);
        for (int bin = 1; bin <= histogram.GetNbinsX() + 1; ++bin) {
            std::cout << ", " << histogram.GetBinContent(bin);
        }
        std::cout << "]";
    }
    std::cout << "]}" << std::endl;
}

inline int serve(int argc, char** argv, Histograms (*run)(const Job&)) {
    if (argc != 5) {
        std::cerr << "usage: " << argv[0] << " QUERY FORMAT TABLE FILE\n";
        return 2;
    }
    const Job job{argv[1], argv[2], argv[3], argv[4]};
    TH1::AddDirectory(false);  // Results outlive their file.
    for (std::string request; std::getline(std::cin, request);) {
        const auto start = std::chrono::steady_clock::now();
        const Histograms histograms = run(job);
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        reply(elapsed.count(), histograms);
    }
    return 0;
}
