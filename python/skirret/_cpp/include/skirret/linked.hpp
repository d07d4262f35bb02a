// The base of the objects that Python and C++ share: histograms, graphs, efficiencies, functions.
//
// Each side has a copy, and `links.py` keeps the two in sync. They cross as a list of fields, the
// object's *state*, which `states.py` converts.
#pragma once

#include "tobject.hpp"

namespace skirret::detail {

class Linked;

// The linked objects, by their link numbers. A deleted one is null.
inline std::vector<Linked*> linked_objects;

// A named object that can be kept in sync with a copy in Python.
class Linked : public TNamed {
  public:
    using TNamed::TNamed;
    ~Linked() override {
        if (link_.number >= 0) linked_objects[link_.number] = nullptr;
    }

    virtual const char* ClassName() const = 0;
    // Writes the object's state, by calling `write_state`.
    virtual void write_to(Writer& writer) const = 0;

    // Reads a state, after its list header and its class name.
    void restore(Reader& reader) {
        reader.read(name_, title_);
        read_state(reader);
        if (link_.number >= 0) take_change();
    }

    bool write_link_to(Writer& writer, bool is_owned) const override {
        if (link_.number < 0 && !is_owned) link(ask("new_link").get<long>());
        writer.raw('k').list_of(link_.number, *this);
        if (is_owned) delete this;
        return true;
    }

    void link(long number) const {
        linked_objects.resize(std::max<std::size_t>(linked_objects.size(), number + 1));
        auto* const self = const_cast<Linked*>(this);
        (linked_objects[link_.number = number] = self)->take_change();
    }

    // Whether it has changed since the last call. By default, its encoded states are compared.
    virtual bool take_change() {
        Writer writer;
        write_to(writer);
        const std::string state(writer.data, writer.size);
        return std::exchange(link_.last_state, state) != state;
    }

  protected:
    virtual void read_state(Reader& reader) = 0;

    template <class... Fields>
    void write_state(Writer& writer, const Fields&... fields) const {
        writer.raw('t').list_of(ClassName(), name_, title_, fields...);
    }

    // A copy has no link, and a linked object keeps its own when it is assigned to.
    struct Link {
        Link() = default;
        Link(const Link&) {}
        void operator=(const Link&) { is_changed = true; }
        long number = -1;
        bool is_changed = false;
        std::string last_state;
    };
    mutable Link link_;
};

// Makes an empty object of the class that has this name.
using Factory = Linked* (*)(const std::string&);

template <class T>
Linked* blank(const std::string&) {
    return new T;
}

// Builds an unlinked object from its state.
inline Linked* from_state(Reader& reader, Factory make) {
    Linked* const object = make((reader.list(), reader.get<std::string>()));
    object->restore(reader);
    return object;
}

// Returns our copy of a Python object, from its link number, a flag for changes, and its state.
inline Linked* from_link(Reader& reader, Factory make) {
    const long number = (reader.list(), reader.get<long>());
    const bool is_changed = reader.get<bool>();
    if (number >= long(linked_objects.size()) || !linked_objects[number]) {
        from_state(reader, make)->link(number);
    } else if (is_changed) {
        reader.list();
        reader.get<std::string>();
        linked_objects[number]->restore(reader);
    } else {
        delete from_state(reader, make);
    }
    return linked_objects[number];
}

template <class T>
T* linked_object(Reader& reader) {
    return static_cast<T*>(from_link(reader, blank<T>));
}

// Tells Python of each linked object that C++ has changed.
inline void report_changed_links() {
    for (std::size_t number = 0; number < linked_objects.size(); ++number) {
        Linked* const object = linked_objects[number];
        if (object && object->take_change()) ask("link_changed", number, *object);
    }
}

}  // namespace skirret::detail
