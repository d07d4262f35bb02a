// Has ROOT write a seeded sample of objects, or the two trees of a join.
//
//     objects edm4hep|delphes|vectors|join ENTRIES TTREE_FILE [RNTUPLE_FILE]

#include <TClonesArray.h>
#include <TFile.h>
#include <TRandom3.h>
#include <TTree.h>

#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <algorithm>
#include <iostream>
#include <map>
#include <numeric>
#include <random>
#include <string>

#include "classes.hpp"

namespace {

using Particle = edm4hep::ReconstructedParticleData;

Particle draw_particle(TRandom& random, double momentum, float mass, unsigned idx) {
    double x, y, z;
    random.Sphere(x, y, z, momentum);
    const float charge = mass > 0 ? 2.f * random.Integer(2) - 1 : 0;
    Particle particle{};
    particle.type = mass > 0 ? 211 : 22;
    particle.energy = std::hypot(momentum, mass);
    particle.momentum = {float(x), float(y), float(z)};
    particle.charge = charge;
    particle.mass = mass;
    particle.tracks_begin = idx;
    particle.tracks_end = idx + (charge != 0);
    return particle;
}

// On average 40 particles, of which 1.6 are muons. As in fast simulation, many members stay zero.
void write_edm4hep(TRandom& random, Long64_t entries, const char* rntuple_path) {
    auto model = ROOT::RNTupleModel::Create();
    const auto particles = model->MakeField<std::vector<Particle>>("Particles");
    const auto muons = model->MakeField<std::vector<podio::ObjectID>>("Muons");
    auto& tree = *new TTree("Events", "Synthetic data");
    tree.Branch("Particles", particles.get());
    tree.Branch("Muons", muons.get());
    const auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", rntuple_path);

    for (Long64_t entry = 0; entry < entries; ++entry) {
        particles->clear();
        muons->clear();
        for (int idx = 0, count = random.Binomial(2, 0.8); idx < count; ++idx) {
            particles->push_back(draw_particle(random, random.Uniform(20, 80), 0.106, idx));
            muons->push_back({idx, 7});
        }
        for (int count = random.Poisson(38); count > 0; --count) {
            const float mass = random.Integer(2) ? 0.14 : 0;
            particles->push_back(draw_particle(random, random.Exp(3), mass, particles->size()));
        }
        tree.Fill();
        writer->Fill();
    }
    tree.ResetBranchAddresses();
}

template <class T>
T& append(TClonesArray& objects, TRandom& random) {
    T& object = *static_cast<T*>(objects.ConstructedAt(objects.GetEntriesFast()));
    object.Eta = random.Gaus(0, 1.5);
    object.Phi = random.Uniform(-M_PI, M_PI);
    return object;
}

// On average 5 jets and 1.2 muons.
void write_delphes(TRandom& random, Long64_t entries, const char*) {
    TClonesArray jets("Jet"), muons("Muon"), missing("MissingET");
    auto& tree = *new TTree("Events", "Synthetic data");
    tree.Branch("Jet", &jets, 64000);
    tree.Branch("Muon", &muons, 64000);
    tree.Branch("MissingET", &missing, 64000);

    for (Long64_t entry = 0; entry < entries; ++entry) {
        for (TClonesArray* objects : {&jets, &muons, &missing}) objects->Clear();
        for (int count = random.Poisson(5); count > 0; --count) {
            Jet& jet = append<Jet>(jets, random);
            jet.PT = 20 + random.Exp(30);
            jet.Mass = random.Exp(8);
            jet.DeltaEta = jet.DeltaPhi = jet.EhadOverEem = random.Exp(0.2);
            jet.BTag = random.Uniform() < 0.25;
            jet.Flavor = 5 * jet.BTag;
            jet.TauTag = 0;
        }
        for (int count = random.Poisson(1.2); count > 0; --count) {
            Muon& muon = append<Muon>(muons, random);
            muon.PT = 10 + random.Exp(25);
            muon.IsolationVar = random.Exp(0.05);
            muon.Charge = 2 * int(random.Integer(2)) - 1;
        }
        append<MissingET>(missing, random).MET = random.Exp(40);
        tree.Fill();
    }
    tree.ResetBranchAddresses();
}

// The same jets three times: as flat lists, as GenVector's vectors and as the older ones.
void write_vectors(TRandom& random, Long64_t entries, const char*) {
    std::vector<double> px, py, pz, energy;
    std::vector<ROOT::Math::PxPyPzEVector> newer;
    std::vector<TLorentzVector> older;
    auto& tree = *new TTree("Events", "Synthetic data");
    const std::map<std::string, std::vector<double>*> flat = {
        {"px", &px}, {"py", &py}, {"pz", &pz}, {"energy", &energy}};
    for (const auto& [name, values] : flat) tree.Branch(name.c_str(), values);
    tree.Branch("newer", &newer);
    tree.Branch("older", &older);

    for (Long64_t entry = 0; entry < entries; ++entry) {
        for (const auto& [_, values] : flat) values->clear();
        newer.clear();
        older.clear();
        for (int count = random.Poisson(4); count > 0; --count) {
            const double momentum = 20 + random.Exp(30);
            random.Sphere(px.emplace_back(), py.emplace_back(), pz.emplace_back(), momentum);
            energy.push_back(std::hypot(momentum, random.Exp(8)));
            newer.emplace_back(px.back(), py.back(), pz.back(), energy.back());
            older.emplace_back(px.back(), py.back(), pz.back(), energy.back());
        }
        tree.Fill();
    }
    tree.ResetBranchAddresses();
}

// The friend has the same events, shuffled.
void write_join(TRandom& random, Long64_t entries, const char*) {
    std::vector<Long64_t> events(entries);
    std::iota(events.begin(), events.end(), 1);
    for (const auto& [table, column] : {std::pair{"Events", "met"}, {"Scores", "score"}}) {
        Long64_t event;
        float value;
        auto& tree = *new TTree(table, "Synthetic data");
        tree.Branch("event", &event);
        tree.Branch(column, &value);
        for (const Long64_t each : events) {
            event = each;
            value = random.Exp(10);
            tree.Fill();
        }
        tree.ResetBranchAddresses();
        std::shuffle(events.begin(), events.end(), std::mt19937_64(5));
    }
}

}  // namespace

int main(int argc, char** argv) {
    const std::map<std::string, void (*)(TRandom&, Long64_t, const char*)> samples = {
        {"edm4hep", write_edm4hep},
        {"delphes", write_delphes},
        {"vectors", write_vectors},
        {"join", write_join},
    };
    if (argc < 4 || !samples.contains(argv[1])) {
        std::cerr << "usage: objects SAMPLE ENTRIES TTREE_FILE [RNTUPLE_FILE]\n";
        return 2;
    }
    constexpr int kZstd5 = 505;  // RNTuple's default.
    TFile file(argv[3], "RECREATE", "", kZstd5);
    TRandom3 random(5);
    samples.at(argv[1])(random, std::stoll(argv[2]), argv[4]);
    if (file.Write(nullptr, TObject::kOverwrite) <= 0 || file.TestBit(TFile::kWriteError)) {
        std::cerr << "cannot write " << argv[3] << "\n";
        return 1;
    }
}
