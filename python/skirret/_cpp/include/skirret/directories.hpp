// TFile and gDirectory, which ask Python for their objects. See `directories.py`.
#pragma once

#include <pthread.h>

#include <map>

#include "graphs.hpp"
#include "tefficiency.hpp"
#include "tf1.hpp"

namespace skirret::detail {

inline Linked* blank_of_class(const std::string& class_name) {
    if (class_name == "TGraph") return new TGraph;
    if (class_name == "TGraphErrors") return new TGraphErrors;
    if (class_name == "TGraphAsymmErrors") return new TGraphAsymmErrors;
    if (class_name == "TEfficiency") return new TEfficiency;
    if (class_name == "TF1") return new TF1;
    if (class_name == "TF2") return new TF2;
    return blank_histogram(class_name);
}

// Builds an object from the kind and the state that `directories.py` has sent.
inline TNamed* new_object(const std::string& kind, Reader& reader) {
    if (kind == "linked") return from_link(reader, blank_of_class);
    if (kind == "TSpline3") return new TSpline3(reader);
    return from_state(reader, blank_of_class);
}

}  // namespace skirret::detail

// A directory of a file, or Python's current one. Python finds its objects.
class TDirectory : public TNamed {
  public:
    // Without a file, it stands for Python's objects in memory and in its current directory.
    explicit TDirectory(const std::string& file = "", std::string prefix = "")
        : TNamed(file.c_str()), file_(file), prefix_(std::move(prefix)) {}
    TDirectory(const TDirectory&) = delete;
    ~TDirectory() override { Close(); }

    // Returns the object of this name, or null. It stays valid after the file is closed.
    TObject* Get(const char* name) {
        const Lock lock(mutex_);
        TObject*& cached = objects_[name];
        if (cached) return cached;
        auto reply = skirret::detail::ask("get_object", file_, prefix_ + name);
        if (reply.skip_none()) return nullptr;
        const auto kind = (reply.list(), reply.get<std::string>());
        const auto own_name = reply.get<std::string>();
        const auto title = reply.get<std::string>();
        TNamed* const object = kind == "TDirectory" ? new TDirectory(file_, prefix_ + name + "/")
                                                    : skirret::detail::new_object(kind, reply);
        object->SetName(own_name.c_str());
        object->SetTitle(title.c_str());
        if (!file_.empty()) object->enter_directory(&cached);
        return object;
    }

    template <class T>
    T* Get(const char* name) {
        return dynamic_cast<T*>(Get(name));
    }

    template <class T>
    void GetObject(const char* name, T*& found) {
        found = Get<T>(name);
    }

    TObject* FindObject(const char* name) { return Get(name); }
    TF1* GetFunction(const char* name) { return Get<TF1>(name); }
    TDirectory* GetDirectory(const char* name) { return Get<TDirectory>(name); }
    bool cd() { return true; }

    void Close() {
        for (const auto& [name, object] : objects_) {
            if (object) object->leave_directory();
        }
    }

  private:
    // Holds a mutex until the end of the scope.
    struct Lock {
        explicit Lock(pthread_mutex_t& mutex) : mutex(mutex) { pthread_mutex_lock(&mutex); }
        ~Lock() { pthread_mutex_unlock(&mutex); }
        pthread_mutex_t& mutex;
    };

    std::string file_;
    std::string prefix_;
    std::map<std::string, TObject*> objects_;
    pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
};

// A ROOT file, which C++ can open only for reading.
class TFile : public TDirectory {
  public:
    explicit TFile(const char* path, const char* mode = "") : TDirectory(path) {
        if (*mode && strcasecmp(mode, "READ"))
            skirret::detail::fail("C++ can open files only to read them");
        is_open_ = skirret::detail::ask("can_open", path).get<bool>();
    }

    // Opens a file for reading. Null if that fails.
    static TFile* Open(const char* path, const char* mode = "") {
        TFile* const file = new TFile(path, mode);
        return file->IsOpen() ? file : (delete file, nullptr);
    }

    bool IsOpen() const { return is_open_; }
    bool IsZombie() const { return !is_open_; }

  private:
    bool is_open_;
};

// The type of `gROOT`, whose calls go to Python's.
class TROOT : public TDirectory {
  public:
    void SetStyle(const char* name = "Default") {
        skirret::detail::ask("call_root", "SetStyle", name);
    }
    void ForceStyle(bool force = true) { skirret::detail::ask("call_root", "ForceStyle", force); }
};

inline TROOT* const gROOT = new TROOT;
inline TDirectory* const gDirectory = gROOT;
