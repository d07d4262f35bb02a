// Classes with the members that EDM4hep's and Delphes's have.
#pragma once

#include <Math/Vector4D.h>
#include <TLorentzVector.h>

#include <array>
#include <vector>

namespace edm4hep {

struct Vector3f {
    float x, y, z;
};

struct ReconstructedParticleData {
    int type;
    float energy;
    Vector3f momentum, referencePoint;
    float charge, mass, goodnessOfPID;
    std::array<float, 10> covMatrix;
    unsigned clusters_begin, clusters_end, tracks_begin, tracks_end;
};

}  // namespace edm4hep

namespace podio {

struct ObjectID {
    int index;
    unsigned collectionID;
};

}  // namespace podio

struct Jet : TObject {
    float PT, Eta, Phi, Mass, DeltaEta, DeltaPhi, EhadOverEem;
    unsigned Flavor, BTag, TauTag;
    ClassDefOverride(Jet, 1)
};

struct Muon : TObject {
    float PT, Eta, Phi, IsolationVar;
    int Charge;
    ClassDefOverride(Muon, 1)
};

struct MissingET : TObject {
    float MET, Eta, Phi;
    ClassDefOverride(MissingET, 1)
};
