// RSampleInfo: the type of `rdfsampleinfo_` when it is passed to a function.
#pragma once

#include "columns.hpp"

namespace ROOT::RDF {

// The file and the sample that an entry comes from, and the sample's metadata.
class RSampleInfo {
  public:
    // Parses fields of the form `length:text`: the names of the file and of the sample, the
    // sample's number, and then each key and value. A value starts with I, D or S for its type.
    explicit RSampleInfo(const std::string& text) {
        for (std::size_t start = 0; start < text.size(); start += fields_.back().size()) {
            const std::size_t length = std::strtoul(&text[start], nullptr, 10);
            start = text.find(':', start) + 1;
            fields_.push_back(text.substr(start, length));
        }
    }

    const std::string& AsString() const { return fields_[0]; }
    const std::string& GetSampleName() const { return fields_[1]; }
    unsigned GetSampleId() const { return std::stoul(fields_[2]); }
    bool Contains(const std::string& part) const { return AsString().find(part) != part.npos; }

    int GetI(const std::string& key) const { return std::stoi(metadata(key, "I")); }
    double GetD(const std::string& key) const { return std::stod(metadata(key, "ID")); }
    std::string GetS(const std::string& key) const { return metadata(key, "S"); }
    int GetI(const std::string& key, int fallback) const {
        return find(key) ? GetI(key) : fallback;
    }
    double GetD(const std::string& key, double fallback) const {
        return find(key) ? GetD(key) : fallback;
    }
    std::string GetS(const std::string& key, const std::string& fallback) const {
        return find(key) ? GetS(key) : fallback;
    }

  private:
    const std::string* find(const std::string& key) const {
        for (std::size_t idx = 3; idx < fields_.size(); idx += 2) {
            if (fields_[idx] == key) return &fields_[idx + 1];
        }
        return nullptr;
    }

    std::string metadata(const std::string& key, const char* types) const {
        const std::string* const value = find(key);
        if (value && std::strchr(types, value->front())) return value->substr(1);
        throw std::runtime_error("the sample \"" + GetSampleName() + "\" has no metadata \"" + key +
                                 "\" of that type");
    }

    std::vector<std::string> fields_;
};

}  // namespace ROOT::RDF

// A batch lies within one file, so its first row stands for all.
template <>
struct skirret::detail::Column<ROOT::RDF::RSampleInfo> {
    struct Reader {
        explicit Reader(Arrays arrays) : info(Column<std::string>::Reader(arrays).at(0)) {}
        const ROOT::RDF::RSampleInfo& at(std::size_t) const { return info; }
        ROOT::RDF::RSampleInfo info;
    };
};
