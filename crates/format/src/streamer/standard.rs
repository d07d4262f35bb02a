//! The classes of ROOT that we write, as its streamer records describe them.

use skirret_column::DType;

use super::ObjectWriter;
use crate::bytes::Put;

pub(super) struct Layout {
    pub name: &'static str,
    pub version: u16,
    pub checksum: u32,
    /// Declarations, each ended by `;`. `: Base` is a base class, `T *x[n]` a counted array, `T ->x`
    /// a pointer that is never null, and `T #x` a counter.
    members: &'static str,
}

const fn class(name: &'static str, version: u16, checksum: u32, members: &'static str) -> Layout {
    Layout { name, version, checksum, members }
}

#[rustfmt::skip]
static LAYOUTS: &[Layout] = &[
    class("TObject", 1, 0x901b_c02d, "unsigned int fUniqueID, fBits;"),
    class("TNamed", 1, 0xdfb7_4a3c, ": TObject; TString fName, fTitle;"),
    class("TString", 2, 0x0001_7419, ""),
    class("TObjString", 1, 0x9c8e_4800, ": TObject; TString fString;"),
    class("TCollection", 3, 0x57e3_cb9c, ": TObject; TString fName; int fSize;"),
    class("TSeqCollection", 0, 0xfc6c_3bc6, ": TCollection;"),
    class("TList", 5, 0x69c5_c3bb, ": TSeqCollection;"),
    class("THashList", 0, 0xcc7e_49c1, ": TList;"),
    class("TObjArray", 3, 0xa99e_6552, ": TSeqCollection; int fLowerBound, fLast;"),
    class("TArrayD", 1, 0x7139_ef34, ""),
    class("TAttLine", 2, 0x9407_4549, "short fLineColor, fLineStyle, fLineWidth;"),
    class("TAttFill", 2, 0xffd9_2a92, "short fFillColor, fFillStyle;"),
    class("TAttMarker", 2, 0x291d_8bec, "short fMarkerColor, fMarkerStyle; float fMarkerSize;"),

    class("ROOT::TIOFeatures", 1, 0x1aa1_2f10, "unsigned char fIOBits;"),
    class("TTree", 20, 0x7264_e07f, "
        : TNamed; : TAttLine; : TAttFill; : TAttMarker;
        Long64_t fEntries, fTotBytes, fZipBytes, fSavedBytes, fFlushedBytes; double fWeight;
        int fTimerInterval, fScanField, fUpdate, fDefaultEntryOffsetLen, #fNClusterRange;
        Long64_t fMaxEntries, fMaxEntryLoop, fMaxVirtualSize, fAutoSave, fAutoFlush, fEstimate;
        Long64_t *fClusterRangeEnd[fNClusterRange], *fClusterSize[fNClusterRange];
        ROOT::TIOFeatures fIOFeatures; TObjArray fBranches, fLeaves; TList *fAliases;
        TArrayD fIndexValues; TArrayI fIndex; TVirtualIndex *fTreeIndex;
        TList *fFriends, *fUserInfo; TBranchRef *fBranchRef;"),
    class("TBranch", 13, 0x1097_8aac, "
        : TNamed; : TAttFill; int fCompress, fBasketSize, fEntryOffsetLen, fWriteBasket;
        Long64_t fEntryNumber; ROOT::TIOFeatures fIOFeatures; int fOffset, #fMaxBaskets, fSplitLevel;
        Long64_t fEntries, fFirstEntry, fTotBytes, fZipBytes; TObjArray fBranches, fLeaves, fBaskets;
        int *fBasketBytes[fMaxBaskets];
        Long64_t *fBasketEntry[fMaxBaskets], *fBasketSeek[fMaxBaskets]; TString fFileName;"),
    class("TBranchElement", 10, 0xe74f_5e63, "
        : TBranch; TString fClassName, fParentName, fClonesName; unsigned int fCheckSum;
        short fClassVersion; int fID, fType, fStreamerType, fMaximum;
        TBranchElement *fBranchCount, *fBranchCount2;"),
    class("TLeaf", 2, 0x6d1e_8152, "
        : TNamed; int fLen, fLenType, fOffset; bool fIsRange, fIsUnsigned; TLeaf *fLeafCount;"),
    class("TLeafO", 1, 0x02ae_48d3, ": TLeaf; bool fMinimum, fMaximum;"),
    class("TLeafB", 1, 0x0f1e_4b5e, ": TLeaf; char fMinimum, fMaximum;"),
    class("TLeafS", 1, 0x150c_eecf, ": TLeaf; short fMinimum, fMaximum;"),
    class("TLeafI", 1, 0x7e6a_ae19, ": TLeaf; int fMinimum, fMaximum;"),
    class("TLeafG", 1, 0xeca7_1cb7, ": TLeaf; long fMinimum, fMaximum;"),
    class("TLeafL", 1, 0xde32_0862, ": TLeaf; Long64_t fMinimum, fMaximum;"),
    class("TLeafF", 1, 0x3add_9d72, ": TLeaf; float fMinimum, fMaximum;"),
    class("TLeafD", 1, 0x118e_8776, ": TLeaf; double fMinimum, fMaximum;"),
    class("TLeafC", 1, 0xfbe3_b2f3, ": TLeaf; int fMinimum, fMaximum;"),
    class("TLeafElement", 1, 0xa04f_8893, ": TLeaf; int fID, fType;"),

    class("ROOT::RNTuple", 2, 0x28e6_32ec, "
        unsigned short fVersionEpoch, fVersionMajor, fVersionMinor, fVersionPatch;
        unsigned long fSeekHeader, fNBytesHeader, fLenHeader, fSeekFooter, fNBytesFooter, fLenFooter,
            fMaxKeySize;"),

    class("TAttAxis", 4, 0x5c6f_ff3e, "
        int fNdivisions; short fAxisColor, fLabelColor, fLabelFont;
        float fLabelOffset, fLabelSize, fTickLength, fTitleOffset, fTitleSize;
        short fTitleColor, fTitleFont;"),
    class("TAxis", 10, 0x5a49_6e70, "
        : TNamed; : TAttAxis; int fNbins; double fXmin, fXmax; TArrayD fXbins; int fFirst, fLast;
        unsigned short fBits2; bool fTimeDisplay; TString fTimeFormat; THashList *fLabels;
        TList *fModLabs;"),
    class("TH1", 8, 0x1c37_40c4, "
        : TNamed; : TAttLine; : TAttFill; : TAttMarker; int fNcells; TAxis fXaxis, fYaxis, fZaxis;
        short fBarOffset, fBarWidth;
        double fEntries, fTsumw, fTsumw2, fTsumwx, fTsumwx2, fMaximum, fMinimum, fNormFactor;
        TArrayD fContour, fSumw2; TString fOption; TList ->fFunctions; int #fBufferSize;
        double *fBuffer[fBufferSize]; TH1::EBinErrorOpt fBinStatErrOpt;
        TH1::EStatOverflows fStatOverflows;"),
    class("TH2", 5, 0x0182_347f, ": TH1; double fScalefactor, fTsumwy, fTsumwy2, fTsumwxy;"),
    class("TAtt3D", 1, 0x0000_757a, ""),
    class("TH3", 6, 0x42d2_445f, "
        : TH1; : TAtt3D; double fTsumwy, fTsumwy2, fTsumwxy, fTsumwz, fTsumwz2, fTsumwxz, fTsumwyz;"),
    class("TH1D", 3, 0xf9b1_569f, ": TH1; : TArrayD;"),
    class("TH2D", 4, 0x7fba_82f0, ": TH2; : TArrayD;"),
    class("TH3D", 4, 0x64b9_ff86, ": TH3; : TArrayD;"),
    class("TProfile", 7, 0x4bed_ee54, "
        : TH1D; TArrayD fBinEntries; EErrorType fErrorMode; double fYmin, fYmax, fTsumwy, fTsumwy2;
        TArrayD fBinSumw2;"),
    class("TProfile2D", 8, 0x36a1_42ac, "
        : TH2D; TArrayD fBinEntries; EErrorType fErrorMode; double fZmin, fZmax, fTsumwz, fTsumwz2;
        TArrayD fBinSumw2;"),
];

pub(super) fn layout(name: &str) -> Option<&'static Layout> {
    LAYOUTS.iter().find(|layout| layout.name == name)
}

/// One base class or member.
struct Declaration {
    type_name: &'static str,
    /// With its marks.
    declarator: &'static str,
}

impl Layout {
    fn declarations(&self) -> impl Iterator<Item = Declaration> {
        self.members.split_terminator(';').flat_map(|declaration| {
            let mut declarators = declaration.split(',').map(str::trim);
            let first = declarators.next().and_then(|first| first.rsplit_once(' '));
            let (type_name, first) = first.expect("a declaration has a type and a name");
            let all = [first].into_iter().chain(declarators);
            all.map(move |declarator| Declaration { type_name, declarator })
        })
    }

    /// The classes that it is made of or points to, as far as files describe them.
    pub(super) fn needs(&self) -> impl Iterator<Item = &'static str> {
        let names = self.declarations().map(|member| match member.type_name {
            ":" => member.declarator,
            type_name => type_name,
        });
        names.filter(|&name| layout(name).is_some() && name != "TArrayD")
    }

    /// The class and the bytes of the element for each base and member.
    pub(super) fn elements(&self) -> Vec<(String, Vec<u8>)> {
        let serialize = |declaration: Declaration| {
            let mut out = ObjectWriter::new(0);
            let class = declaration.write(self, &mut out);
            (class.into(), out.finish())
        };
        self.declarations().map(serialize).collect()
    }
}

/// What all of ROOT's streamer elements start with.
#[derive(Default)]
pub(super) struct Element<'a> {
    pub name: &'a str,
    pub comment: &'a str,
    pub code: i32,
    pub size: usize,
    pub type_name: &'a str,
    pub base_checksum: u32,
}

impl Element<'_> {
    pub(super) fn write(
        &self,
        out: &mut ObjectWriter,
        version: u16,
        rest: impl FnOnce(&mut ObjectWriter),
    ) {
        out.framed(version, |out| {
            out.framed(4, |out| {
                out.named(self.name, self.comment, 0);
                out.numbers([self.code, self.size as i32, 0, 0]);
                out.numbers([0, self.base_checksum, 0, 0, 0]);
                out.string(self.type_name);
            });
            rest(out);
        });
    }
}

impl Declaration {
    /// Gives the class of what it wrote.
    fn write(&self, owner: &Layout, out: &mut ObjectWriter) -> &'static str {
        const POINTER_SIZE: usize = 8;
        let Self { type_name, declarator } = *self;
        if type_name == ":" {
            return write_base(declarator, out);
        }
        let unmarked = declarator.trim_start_matches(['*', '#', '-', '>']);
        let (name, counter) = unmarked.split_once('[').unwrap_or((unmarked, ""));
        let (mark, pointer) = (&declarator[..1], format!("{type_name}*"));
        let plain = Element { name, type_name, ..Element::default() };
        let pointer =
            Element { name, type_name: &pointer, size: POINTER_SIZE, ..Element::default() };
        let (class, element) = match (number_code(type_name), mark) {
            (Some((code, _)), "*") => {
                let comment = &unmarked[name.len()..];
                Element { code: code + 40, comment, ..pointer }.write(out, 2, |out| {
                    out.be(i32::from(owner.version));
                    out.string(counter.trim_end_matches(']'));
                    out.string(owner.name);
                });
                return "TStreamerBasicPointer";
            }
            (Some((_, size)), "#") => ("TStreamerBasicType", Element { code: 6, size, ..plain }),
            (Some((_, size)), _) if name == "fBits" => {
                ("TStreamerBasicType", Element { code: 15, size, ..plain })
            }
            (Some((code, size)), _) => ("TStreamerBasicType", Element { code, size, ..plain }),
            (None, "*") => ("TStreamerObjectPointer", Element { code: 64, ..pointer }),
            (None, "-") => {
                ("TStreamerObjectPointer", Element { code: 63, comment: "->", ..pointer })
            }
            (None, _) => match type_name {
                "TString" => ("TStreamerString", Element { code: 65, ..plain }),
                "TObjArray" | "TAxis" => ("TStreamerObject", Element { code: 61, ..plain }),
                _ => ("TStreamerObjectAny", Element { code: 62, ..plain }),
            },
        };
        element.write(out, 2, |_| {});
        class
    }
}

pub(super) fn write_base(name: &str, out: &mut ObjectWriter) -> &'static str {
    let base = layout(name).expect("the base of a standard class is one");
    let code = match name {
        "TObject" => 66,
        "TNamed" => 67,
        _ => 0,
    };
    let base_checksum = base.checksum;
    let element = Element { name, code, type_name: "BASE", base_checksum, ..Element::default() };
    element.write(out, 3, |out| out.be(i32::from(base.version)));
    "TStreamerBase"
}

/// ROOT's code for a number type, and its size. Enums count as `int`.
pub(super) fn number_code(type_name: &str) -> Option<(i32, usize)> {
    let is_enum = type_name.starts_with('E') || type_name.contains("::E");
    let dtype = if is_enum { DType::I32 } else { DType::from_cpp_name(type_name)? };
    let code = match dtype {
        DType::I8 => 1,
        DType::I16 => 2,
        DType::I32 => 3,
        DType::F32 => 5,
        DType::F64 => 8,
        DType::U8 => 11,
        DType::U16 => 12,
        DType::U32 => 13,
        DType::U64 => 14,
        DType::I64 if type_name == "long" => 4,
        DType::I64 => 16,
        DType::Bool => 18,
    };
    Some((code, dtype.width()))
}
