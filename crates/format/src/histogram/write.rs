//! Writes `TH1D`, `TH2D`, `TH3D`, `TProfile` and `TProfile2D`.

use skirret_codec::Compression;

use super::{
    Axis, CAN_EXTEND, FLOWS_AS_SET_GLOBALLY, FLOWS_COUNT, Histogram, IS_AVERAGE, IS_UNWEIGHTED,
    IS_ZOOMED, UNSET,
};
use crate::bytes::Put;
use crate::container_writer::split_path;
use crate::streamer::ObjectWriter;
use crate::{ContainerWriter, Error, ErrorKind, Result, Sink};

impl Histogram {
    pub fn class(&self) -> &'static str {
        match (self.axes.len(), &self.profile) {
            (1, Some(_)) => "TProfile",
            (_, Some(_)) => "TProfile2D",
            (1, _) => "TH1D",
            (2, _) => "TH2D",
            _ => "TH3D",
        }
    }

    /// Unless it has a name, it takes the one that `path` ends in. Its buffer must be flushed.
    pub fn write(
        &self,
        container: &mut ContainerWriter<impl Sink>,
        path: &str,
        compression: Compression,
    ) -> Result<()> {
        self.check_sizes()
            .map_err(|_| Error::new(ErrorKind::Misfit, "its contents do not fit its axes"))?;
        let name = if self.name.is_empty() { split_path(path).1 } else { &self.name };
        container.add_object(path, (self.class(), &self.title), compression, |out| {
            let Some(profile) = &self.profile else { return self.write_bins(out, name) };
            out.members(self.class(), |out| {
                self.write_bins(out, name);
                out.array(&profile.weights);
                out.be(profile.error_mode as i32);
                out.numbers(profile.limits);
                out.numbers(self.moments[self.axes.len()]);
                out.array(&profile.squared_weights);
            });
        })
    }

    fn write_bins(&self, out: &mut ObjectWriter, name: &str) {
        let [xy, xz, yz] = self.cross_moments;
        out.members(["TH1D", "TH2D", "TH3D"][self.axes.len() - 1], |out| {
            match self.axes.len() {
                1 => self.write_base(out, name),
                2 => out.members("TH2", |out| {
                    self.write_base(out, name);
                    out.be(1f64);
                    out.numbers(self.moments[1]);
                    out.be(xy);
                }),
                _ => out.members("TH3", |out| {
                    self.write_base(out, name);
                    out.members("TAtt3D", |_| {});
                    out.numbers(self.moments[1]);
                    out.be(xy);
                    out.numbers(self.moments[2]);
                    out.numbers([xz, yz]);
                }),
            }
            out.array(&self.contents);
        });
    }

    fn write_base(&self, out: &mut ObjectWriter, name: &str) {
        let options = &self.options;
        let bits = (IS_AVERAGE * u32::from(options.is_average))
            | (IS_UNWEIGHTED * u32::from(options.is_unweighted));
        let flows = if options.counts_flows { FLOWS_COUNT } else { FLOWS_AS_SET_GLOBALLY };
        out.members("TH1", |out| {
            out.named(name, &self.title, bits);
            out.attributes();
            out.be(self.contents.len() as u32);
            for (idx, name) in ["xaxis", "yaxis", "zaxis"].into_iter().enumerate() {
                let title = if idx == self.axes.len() { &self.contents_title } else { "" };
                self.axes.get(idx).unwrap_or(&Axis::unused(title)).write(out, name);
            }
            out.numbers([0i16, 1000]);
            out.numbers([self.entries, self.weights, self.squared_weights]);
            out.numbers(self.moments[0]);
            out.numbers([options.maximum, options.minimum].map(|limit| limit.unwrap_or(UNSET)));
            out.be(options.norm_factor);
            out.array::<f64>(&[]);
            out.array(&self.squares);
            out.string("");
            out.list("", 0..0, |_, _| {});
            out.be(0u32);
            out.counted_array([0f64; 0].into_iter());
            out.numbers([options.error_option as i32, flows as i32]);
        });
    }
}

impl Axis {
    fn unused(title: &str) -> Self {
        Self { title: title.into(), bins: 1, high: 1.0, ..Self::default() }
    }

    fn write(&self, out: &mut ObjectWriter, name: &str) {
        out.members("TAxis", |out| {
            out.named(name, &self.title, self.zoom.map_or(0, |_| IS_ZOOMED));
            out.members("TAttAxis", |out| {
                out.be(510i32);
                out.numbers([1i16, 1, 42]);
                out.numbers([
                    0.005f32,
                    0.035,
                    0.03,
                    if name == "yaxis" { 0.0 } else { 1.0 },
                    0.035,
                ]);
                out.numbers([1i16, 42]);
            });
            out.be(self.bins as u32);
            out.numbers([self.low, self.high]);
            out.array(&self.edges);
            let (first, last) = self.zoom.unwrap_or_default();
            out.numbers([first as i32, last as i32]);
            out.be(CAN_EXTEND * u16::from(self.can_extend));
            // No time display, and no format for it.
            out.push(0);
            out.string("");
            self.write_labels(out);
            out.null();
        });
    }

    fn write_labels(&self, out: &mut ObjectWriter) {
        if self.labels.is_empty() {
            return out.null();
        }
        out.needs_description_of("THashList");
        out.pointer("THashList", |out| {
            out.list("", self.labels.iter(), |out, (bin, label)| {
                out.pointer("TObjString", |out| {
                    out.members("TObjString", |out| {
                        out.tobject(*bin as u32, 0);
                        out.string(label);
                    });
                });
            });
        });
    }
}
