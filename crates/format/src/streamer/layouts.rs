//! The classes of ROOT that we write, with the members that their streamer records list.

/// The layout of one class, in the version that we write.
pub(super) struct Layout {
    pub name: &'static str,
    pub version: u16,
    pub checksum: u32,
    /// Declarations, each ended by `;`. `: Base` is a base class, `T *x[n]` a counted array, `T ->x`
    /// a pointer that is never null, and `T #x` a counter.
    pub members: &'static str,
}

pub(super) const fn class(
    name: &'static str,
    version: u16,
    checksum: u32,
    members: &'static str,
) -> Layout {
    Layout { name, version, checksum, members }
}

#[rustfmt::skip]
pub(super) static LAYOUTS: &[Layout] = &[
    class("TObject", 1, 0x901b_c02d, "unsigned int fUniqueID, fBits;"),
    class("TNamed", 1, 0xdfb7_4a3c, ": TObject; TString fName, fTitle;"),
    class("TString", 2, 0x0001_7419, ""),
    class("TObjString", 1, 0x9c8e_4800, ": TObject; TString fString;"),
    class("TCollection", 3, 0x57e3_cb9c, ": TObject; TString fName; int fSize;"),
    class("TSeqCollection", 0, 0xfc6c_3bc6, ": TCollection;"),
    class("TList", 5, 0x69c5_c3bb, ": TSeqCollection;"),
    class("THashList", 0, 0xcc7e_49c1, ": TList;"),
    class("TObjArray", 3, 0xa99e_6552, ": TSeqCollection; int fLowerBound, fLast;"),
    class("TArrayC", 1, 0xae87_9936, ""),
    class("TArrayS", 1, 0x035c_9314, ""),
    class("TArrayI", 1, 0xd9d5_71c7, ""),
    class("TArrayL64", 1, 0x18e7_0794, ""),
    class("TArrayF", 1, 0x5a0b_f6f1, ""),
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
    class("TNtuple", 2, 0xb8a5_1cab, ": TTree; int fNvar;"),
    class("TNtupleD", 1, 0x8de8_d873, ": TTree; int fNvar;"),
    class("TFriendElement", 2, 0x2771_167d, ": TNamed; TString fTreeName; bool fOwnFile;"),
    class("TVirtualIndex", 1, 0x3c18_25a4, ": TNamed;"),
    class("TTreeIndex", 2, 0xb0dd_6362, ": TVirtualIndex; TString fMajorName, fMinorName; Long64_t fN;"),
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
    class("TAttText", 2, 0x2c09_02d2, "
        float fTextAngle, fTextSize; short fTextAlign, fTextColor, fTextFont;"),
    class("TAxisModLab", 4, 0x2a08_7040, "
        : TObject; : TAttText; int fLabNum; double fLabValue; TString fLabText;"),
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
    class("TH1C", 3, 0x36f6_e4ad, ": TH1; : TArrayC;"),
    class("TH1S", 3, 0x8c4d_9dcb, ": TH1; : TArrayS;"),
    class("TH1I", 3, 0x6275_64f6, ": TH1; : TArrayI;"),
    class("TH1L", 0, 0xe761_8979, ": TH1; : TArrayL64;"),
    class("TH1F", 3, 0xe293_9644, ": TH1; : TArrayF;"),
    class("TH2C", 4, 0xbd00_10fe, ": TH2; : TArrayC;"),
    class("TH2S", 4, 0x1256_ca1c, ": TH2; : TArrayS;"),
    class("TH2I", 4, 0xe87e_9147, ": TH2; : TArrayI;"),
    class("TH2L", 0, 0x9db4_1852, ": TH2; : TArrayL64;"),
    class("TH2F", 4, 0x689c_c295, ": TH2; : TArrayF;"),
    class("TH3C", 4, 0xa1ff_8d94, ": TH3; : TArrayC;"),
    class("TH3S", 4, 0xf756_46b2, ": TH3; : TArrayS;"),
    class("TH3I", 4, 0xcd7e_0ddd, ": TH3; : TArrayI;"),
    class("TH3L", 0, 0xaaaf_7998, ": TH3; : TArrayL64;"),
    class("TH3F", 4, 0x4d9c_3f2b, ": TH3; : TArrayF;"),
    class("TH1D", 3, 0xf9b1_569f, ": TH1; : TArrayD;"),
    class("TH2D", 4, 0x7fba_82f0, ": TH2; : TArrayD;"),
    class("TH3D", 4, 0x64b9_ff86, ": TH3; : TArrayD;"),
    class("TProfile", 7, 0x4bed_ee54, "
        : TH1D; TArrayD fBinEntries; EErrorType fErrorMode; double fYmin, fYmax, fTsumwy, fTsumwy2;
        TArrayD fBinSumw2;"),
    class("TProfile2D", 8, 0x36a1_42ac, "
        : TH2D; TArrayD fBinEntries; EErrorType fErrorMode; double fZmin, fZmax, fTsumwz, fTsumwz2;
        TArrayD fBinSumw2;"),
    class("TProfile3D", 8, 0xf60c_6814, "
        : TH3D; TArrayD fBinEntries; EErrorType fErrorMode; double fTmin, fTmax, fTsumwt, fTsumwt2;
        TArrayD fBinSumw2;"),
    class("THStack", 2, 0x725e_8515, "
        : TNamed; TList *fHists; TH1 *fHistogram; double fMaximum, fMinimum;"),

    class("THnBase", 1, 0x0b6a_074c, "
        : TNamed; int fNdimensions; TObjArray fAxes; double fEntries, fTsumw, fTsumw2;
        TArrayD fTsumwx, fTsumwx2;"),
    class("THn", 1, 0xbdc9_5b4f, ": THnBase; TNDArrayT<double> fSumw2;"),
    class("TNDArray", 2, 0x8c8e_74d3, ": TObject; vector<Long64_t> fSizes;"),
    class("TNDArrayT<double>", 2, 0x2490_3f36, ": TNDArray; vector<double> fData;"),
    class("TNDArrayT<float>", 2, 0xc7ad_385a, ": TNDArray; vector<float> fData;"),
    class("TNDArrayT<int>", 2, 0x3404_8026, ": TNDArray; vector<int> fData;"),
    class("TNDArrayT<short>", 2, 0x6b34_1eaa, ": TNDArray; vector<short> fData;"),
    class("TNDArrayT<char>", 2, 0x6b4b_b204, ": TNDArray; vector<char> fData;"),
    class("TNDArrayT<Long64_t>", 2, 0xb8de_70fa, ": TNDArray; vector<Long64_t> fData;"),
    class("THnT<double>", 1, 0xc86b_5b2b, ": THn; TNDArrayT<double> fArray;"),
    class("THnT<float>", 1, 0x1072_96ed, ": THn; TNDArrayT<float> fArray;"),
    class("THnT<int>", 1, 0x3218_0bef, ": THn; TNDArrayT<int> fArray;"),
    class("THnT<short>", 1, 0xf19f_9625, ": THn; TNDArrayT<short> fArray;"),
    class("THnT<char>", 1, 0xd3f4_3f97, ": THn; TNDArrayT<char> fArray;"),
    class("THnT<Long64_t>", 1, 0x5b6c_5e93, ": THn; TNDArrayT<Long64_t> fArray;"),
    class("THnSparse", 3, 0x8f21_3c85, "
        : THnBase; int fChunkSize; Long64_t fFilledBins; TObjArray fBinContent;"),
    class("THnSparseArrayChunk", 1, 0xebfc_fc89, "
        : TObject; int fSingleCoordinateSize, #fCoordinatesSize; char *fCoordinates[fCoordinatesSize];
        TArray *fContent; TArrayD *fSumw2;"),
    class("THnSparseT<TArrayD>", 1, 0x36fc_e850, ": THnSparse;"),
    class("THnSparseT<TArrayF>", 1, 0x3702_5046, ": THnSparse;"),
    class("THnSparseT<TArrayI>", 1, 0x370a_6c37, ": THnSparse;"),
    class("THnSparseT<TArrayS>", 1, 0x3725_7405, ": THnSparse;"),
    class("THnSparseT<TArrayC>", 1, 0x36fa_3455, ": THnSparse;"),
    class("THnSparseT<TArrayL64>", 1, 0x75f3_60d2, ": THnSparse;"),

    class("TGraph", 5, 0xb932_984f, "
        : TNamed; : TAttLine; : TAttFill; : TAttMarker; int #fNpoints;
        double *fX[fNpoints], *fY[fNpoints]; TList *fFunctions; TH1F *fHistogram;
        double fMinimum, fMaximum; TString fOption;"),
    class("TGraphErrors", 3, 0xbdad_b119, ": TGraph; double *fEX[fNpoints], *fEY[fNpoints];"),
    class("TGraphAsymmErrors", 3, 0x206d_5315, "
        : TGraph;
        double *fEXlow[fNpoints], *fEXhigh[fNpoints], *fEYlow[fNpoints], *fEYhigh[fNpoints];"),
    class("TMultiGraph", 2, 0xe089_3cd5, "
        : TNamed; TList *fGraphs, *fFunctions; TH1F *fHistogram; double fMaximum, fMinimum;"),
    class("TEfficiency", 2, 0x5293_1aeb, "
        : TNamed; : TAttLine; : TAttFill; : TAttMarker; double fBeta_alpha, fBeta_beta;
        vector<pair<double,double> > fBeta_bin_params; double fConfLevel; TList ->fFunctions;
        TH1 *fPassedHistogram; TEfficiency::EStatOption fStatisticOption; TH1 *fTotalHistogram;
        double fWeight;"),
    class("TFormula", 14, 0xc741_b47d, "
        : TNamed; vector<double> fClingParameters; bool fAllParametersSetted;
        map<TString,int,TFormulaParamOrder> fParams; TString fFormula; int fNdim, fNumber;
        vector<TObject*> fLinearParts; bool fVectorized;"),
    class("TF1Parameters", 1, 0xd703_028e, "vector<double> fParameters; vector<string> fParNames;"),
    class("TF1", 12, 0x7223_ffd8, "
        : TNamed; : TAttLine; : TAttFill; : TAttMarker; double fXmin, fXmax; int fNpar, fNdim, fNpx;
        TF1::EFType fType; int fNpfits, fNDF; double fChisquare, fMinimum, fMaximum;
        vector<double> fParErrors, fParMin, fParMax, fSave; bool fNormalized; double fNormIntegral;
        TFormula *fFormula; TF1Parameters *fParams; TF1AbsComposition *fComposition;"),
    class("TF2", 4, 0xb9b4_6e98, ": TF1; double fYmin, fYmax; int fNpy; TArrayD fContour;"),
    class("TVectorT<double>", 4, 0x6a0d_4caf, "
        : TObject; int #fNrows, fRowLwb; double *fElements[fNrows];"),
    class("TParameter<double>", 2, 0x755b_05d8, ": TObject; TString fName; double fVal;"),
    class("TParameter<float>", 2, 0x5339_8bb2, ": TObject; TString fName; float fVal;"),
    class("TParameter<int>", 2, 0xfe85_57f8, ": TObject; TString fName; int fVal;"),
    class("TParameter<long>", 2, 0x918a_f124, ": TObject; TString fName; long fVal;"),
    class("TParameter<Long64_t>", 2, 0xd96d_1750, ": TObject; TString fName; Long64_t fVal;"),
    class("TParameter<bool>", 2, 0xc678_6bac, ": TObject; TString fName; bool fVal;"),
];
