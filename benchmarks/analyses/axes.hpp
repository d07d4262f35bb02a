// The axes of `axes.py`, for the compiled contestants.
#pragma once

struct Axis {
    int bins;
    double low, high;
};

constexpr Axis kMet{100, 0, 200};
constexpr Axis kJetPt{100, 15, 60};
constexpr Axis kTrijetPt{100, 15, 40};
constexpr Axis kJetSum{100, 15, 200};
constexpr Axis kBtag{100, 0, 1};
constexpr Axis kBMass{500, 5050, 5500};
constexpr Axis kGaussian{100, -4, 4};
