// The C++ side of the protocol that `protocol.py` describes.
#pragma once

#include <chrono>
#include <iomanip>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

using Answer = std::vector<std::vector<double>>;

inline void write_json(double number) { std::cout << std::setprecision(17) << number; }

template <class T>
void write_json(const std::vector<T>& items) {
    std::cout << "[";
    for (const char* separator = ""; const T& item : items) {
        std::cout << std::exchange(separator, ", ");
        write_json(item);
    }
    std::cout << "]";
}

// Times `work` for each request. `digest` turns its result into an `Answer`, off the clock.
void serve(auto work, auto digest) {
    for (std::string request; std::getline(std::cin, request);) {
        const auto start = std::chrono::steady_clock::now();
        const auto result = work();
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        std::cout << R"({"seconds": )" << std::setprecision(17) << elapsed.count();
        std::cout << R"(, "answer": )";
        write_json(digest(result));
        std::cout << "}" << std::endl;
    }
}
