// TObject and TNamed, the bases of the objects that files hold.
#pragma once

#include "messages.hpp"

// The base of ROOT's classes.
class TObject {
  public:
    TObject() = default;
    TObject(const TObject&) {}
    TObject& operator=(const TObject&) { return *this; }
    virtual ~TObject() { leave_directory(); }

    virtual TObject* Clone(const char* = "") const {
        skirret::detail::fail("this class has no Clone");
    }
    virtual const char* GetName() const { return ""; }

    // Sends the object as a link, if Python has a class for it. Otherwise returns false.
    virtual bool write_link_to(skirret::detail::Writer&, bool /* is_owned */) const {
        return false;
    }

    // Registers the object in a directory's cache `slot`, which is cleared when it leaves.
    void enter_directory(TObject** slot) { *(slot_ = slot) = this; }
    void leave_directory() {
        if (slot_) *std::exchange(slot_, nullptr) = nullptr;
    }

  private:
    TObject** slot_ = nullptr;
};

// An object with a name and a title.
class TNamed : public TObject {
  public:
    TNamed(const char* name = "", const char* title = "")
        : name_(name ? name : ""), title_(title ? title : "") {}

    const char* GetName() const override { return name_.c_str(); }
    const char* GetTitle() const { return title_.c_str(); }
    void SetName(const char* name) { name_ = name; }
    void SetTitle(const char* title) { title_ = title; }

  protected:
    template <class T>
    static TObject* cloned(const T& original, const char* name) {
        T* const clone = new T(original);
        if (*name) clone->SetName(name);
        return clone;
    }

    std::string name_;
    std::string title_;
};
