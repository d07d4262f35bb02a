//! The layouts of a canvas and of what is drawn on it. These classes are written, but stay opaque
//! when they are read, since many have streamers of their own.

use super::layouts::{Layout, class};

#[rustfmt::skip]
pub(super) static PICTURE_LAYOUTS: &[Layout] = &[
    class("TQObject", 1, 0x0004_2e9c, ""),
    class("TAttBBox2D", 0, 0x0025_49fc, ""),
    class("TAttPad", 4, 0xa715_f011, "
        float fLeftMargin, fRightMargin, fBottomMargin, fTopMargin, fXfile, fYfile, fAfile, fXstat,
            fYstat, fAstat;
        short fFrameFillColor, fFrameLineColor, fFrameFillStyle, fFrameLineStyle, fFrameLineWidth,
            fFrameBorderSize;
        int fFrameBorderMode;"),
    class("TVirtualPad", 3, 0x28ec_e7b9, ": TObject; : TAttLine; : TAttFill; : TAttPad; : TQObject;"),
    class("TPad", 13, 0x136a_a1a2, "
        : TVirtualPad; : TAttBBox2D;
        double fX1, fY1, fX2, fY2, fXtoAbsPixelk, fXtoPixelk, fXtoPixel, fYtoAbsPixelk, fYtoPixelk,
            fYtoPixel, fUtoAbsPixelk, fUtoPixelk, fUtoPixel, fVtoAbsPixelk, fVtoPixelk, fVtoPixel,
            fAbsPixeltoXk, fPixeltoXk, fPixeltoX, fAbsPixeltoYk, fPixeltoYk, fPixeltoY, fXlowNDC,
            fYlowNDC, fXUpNDC, fYUpNDC, fWNDC, fHNDC, fAbsXlowNDC, fAbsYlowNDC, fAbsWNDC, fAbsHNDC,
            fUxmin, fUymin, fUxmax, fUymax, fTheta, fPhi, fAspectRatio;
        int fNumber, fTickx, fTicky, fLogx, fLogy, fLogz, fPadPaint, fCrosshair, fCrosshairPos;
        short fBorderSize, fBorderMode;
        bool fModified, fGridx, fGridy, fAbsCoord, fEditable, fFixedAspectRatio;
        TList ->fPrimitives, *fExecs; TString fName, fTitle; int fNumPaletteColor, fNextPaletteColor;"),
    class("TAttCanvas", 1, 0xf676_633f, "
        float fXBetween, fYBetween, fTitleFromTop, fXdate, fYdate, fAdate;"),
    // In the order of its own streamer, which writes some bits as members.
    class("TCanvas", 8, 0x0ddd_3c85, "
        : TPad; TString fDISPLAY; int fDoubleBuffer; bool fRetained;
        float fXsizeUser, fYsizeUser, fXsizeReal, fYsizeReal; int fWindowTopX, fWindowTopY;
        unsigned int fWindowWidth, fWindowHeight, fCw, fCh; TAttCanvas fCatt;
        bool kMoveOpaque, kResizeOpaque; short fHighLightColor;
        bool fBatch, kShowEventStatus, kAutoExec, kMenuBar;"),
    class("TColor", 2, 0xd318_7274, "
        : TNamed; int fNumber; float fRed, fGreen, fBlue, fHue, fLight, fSaturation, fAlpha;"),

    class("TLine", 3, 0x2a08_f634, ": TObject; : TAttLine; : TAttBBox2D; double fX1, fY1, fX2, fY2;"),
    class("TArrow", 1, 0x19bc_0bfc, ": TLine; : TAttFill; float fAngle, fArrowSize; TString fOption;"),
    class("TGaxis", 6, 0x3b81_bc60, "
        : TLine; : TAttText; double fWmin, fWmax;
        float fGridLength, fTickSize, fLabelOffset, fLabelSize, fTitleOffset, fTitleSize;
        int fNdiv, fLabelColor, fLabelFont, fNModLabs;
        TString fChopt, fName, fTitle, fTimeFormat, fFunctionName; TList *fModLabs;"),
    class("TBox", 3, 0x65c1_5337, "
        : TObject; : TAttLine; : TAttFill; : TAttBBox2D; double fX1, fY1, fX2, fY2;"),
    class("TWbox", 1, 0x4ac4_8288, ": TBox; short fBorderSize, fBorderMode;"),
    class("TFrame", 1, 0x4c17_d3e5, ": TWbox;"),
    class("TPave", 3, 0xb327_28bf, "
        : TBox; double fX1NDC, fY1NDC, fX2NDC, fY2NDC; int fBorderSize, fInit, fShadowColor;
        double fCornerRadius; TString fOption, fName;"),
    class("TPaveText", 2, 0x9cd2_638d, "
        : TPave; : TAttText; TString fLabel; int fLongest; float fMargin; TList *fLines;"),
    class("TVirtualPaveStats", 0, 0x4f46_652c, ""),
    class("TPaveStats", 5, 0x5b80_dacc, "
        : TPaveText; : TVirtualPaveStats; int fOptFit, fOptStat; TString fFitFormat, fStatFormat;
        TObject *fParent;"),
    class("TPaveLabel", 1, 0x0845_81de, ": TPave; : TAttText; TString fLabel;"),
    class("TLegend", 3, 0x2a66_ff20, "
        : TPave; : TAttText; TList *fPrimitives; float fEntrySeparation, fMargin; int fNColumns;
        float fColumnSeparation;"),
    class("TLegendEntry", 1, 0x3ffb_b1bf, "
        : TObject; : TAttText; : TAttLine; : TAttFill; : TAttMarker; TObject *fObject;
        TString fLabel, fOption;"),
    class("TText", 3, 0x3e81_d43d, ": TNamed; : TAttText; : TAttBBox2D; double fX, fY;"),
    class("TLatex", 2, 0xef2c_5136, ": TText; : TAttLine; int fLimitFactorSize; double fOriginSize;"),
    class("TMarker", 3, 0xc553_c0fe, ": TObject; : TAttMarker; : TAttBBox2D; double fX, fY;"),
    class("TEllipse", 3, 0x6c94_4fe5, "
        : TObject; : TAttLine; : TAttFill; : TAttBBox2D;
        double fX1, fY1, fR1, fR2, fPhimin, fPhimax, fTheta;"),
    class("TPolyLine", 3, 0x8168_f969, "
        : TObject; : TAttLine; : TAttFill; int #fN, fLastPoint; double *fX[fN], *fY[fN];
        TString fOption;"),
];
