// TFile and gDirectory, which ask Python for histograms.
#pragma once

#include "histograms.hpp"

// Python sets this. An empty path stands for its own histograms, and an empty name for the file
// itself. It gives `receive` these, or calls nothing: whether the contents are floats, the number
// of axes, for each its number of bins and its edges, and for each cell its content and its error.
extern "C" __attribute__((visibility("default"))) void (*skirret_find)(
    const char* path, const char* name, void* receiver, void (*receive)(void*, const double*));

class TDirectory {
  public:
    explicit TDirectory(std::string path = "") : path_(std::move(path)) {}

    // Null if there is none. The histogram outlives the file.
    TObject* Get(const char* name) const {
        TH1* found = nullptr;
        // A file that could not be opened is a null pointer, which scripts rarely check for.
        if (this && *name) skirret_find(path_.c_str(), name, &found, receive);
        if (found) found->SetName(name);
        return found;
    }

    template <class T>
    T* Get(const char* name) const {
        TObject* const found = Get(name);
        // Python's histograms hold doubles, whatever they were made as.
        if constexpr (std::is_base_of_v<TH1, T> && !std::is_abstract_v<T>) {
            if (found && path_.empty()) {
                T* const typed = new T;
                return static_cast<TH1&>(*typed) = *static_cast<TH1*>(found), typed;
            }
        }
        return dynamic_cast<T*>(found);
    }

    template <class T>
    void GetObject(const char* name, T*& found) const {
        found = Get<T>(name);
    }

    TObject* FindObject(const char* name) const { return Get(name); }
    const char* GetName() const { return path_.c_str(); }
    bool cd() { return true; }

  private:
    static void receive(void* receiver, const double* numbers) {
        const bool holds_floats = *numbers++;
        std::vector<TAxis> axes(*numbers++);
        for (TAxis& axis : axes) {
            axis = TAxis(int(numbers[0]), numbers + 1);
            numbers += axis.GetNbins() + 2;
        }
        TH1* const histogram = axes.size() == 1   ? make<TH1F, TH1D>(holds_floats)
                               : axes.size() == 2 ? make<TH2F, TH2D>(holds_floats)
                                                  : make<TH3F, TH3D>(holds_floats);
        histogram->lay_out(axes);
        for (int cell = 0; cell < histogram->GetNcells(); ++cell, numbers += 2) {
            histogram->SetBinContent(cell, numbers[0]), histogram->SetBinError(cell, numbers[1]);
        }
        *static_cast<TH1**>(receiver) = histogram;
    }

    template <class OfFloats, class OfDoubles>
    static TH1* make(bool holds_floats) {
        return holds_floats ? static_cast<TH1*>(new OfFloats) : new OfDoubles;
    }

    std::string path_;
};

class TFile : public TDirectory {
  public:
    explicit TFile(const char* path, const char* mode = "") : TDirectory(path) {
        const auto note = [](void* is_open, const double*) { *static_cast<bool*>(is_open) = true; };
        if (*mode && strcasecmp(mode, "READ")) {
            std::fprintf(stderr, "%s: C++ can open files only to read them\n", path);
        } else if (*path) {
            skirret_find(path, "", &is_open_, note);
        }
    }

    // Null if it cannot be opened.
    static TFile* Open(const char* path, const char* mode = "") {
        const TFile file(path, mode);
        return file.IsOpen() ? new TFile(file) : nullptr;
    }

    bool IsOpen() const { return is_open_; }
    bool IsZombie() const { return !is_open_; }
    void Close() {}

  private:
    bool is_open_ = false;
};

inline TDirectory* const gDirectory = new TDirectory;
inline TDirectory* const gROOT = gDirectory;
