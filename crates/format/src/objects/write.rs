//! Writes an [`Instance`] in the layout of its standard class.

use skirret_codec::Compression;
use skirret_column::DType;
use skirret_histogram::Histogram;

use super::instance::{Body, Instance, Value};
use super::{axis, function, histogram, sparse};
use crate::bytes::Put;
use crate::container::{ContainerWriter, split_path};
use crate::streamer::{
    Declaration, Form, ObjectWriter, declarations_of, is_picture, is_standard_object,
};
use crate::type_name::array_class_dtype;
use crate::{Error, ErrorKind, Result, Sink};

/// The version that ROOT writes a container with.
const CONTAINER_VERSION: u16 = 9;

impl Instance {
    /// Writes the object to `path`, and returns the number of bytes that it takes in the file.
    pub fn write(
        mut self,
        container: &mut ContainerWriter<impl Sink>,
        path: &str,
        compression: Compression,
    ) -> Result<usize> {
        let (parent, name) = split_path(path);
        container.make_directory(parent)?;
        let mut title = self.get("fTitle").text().to_owned();
        match &self.body {
            Body::Opaque(opaque) => {
                title = opaque.title_of_key(name, &title, container.is_large())?;
                container.describe_shared(&opaque.catalogue);
            }
            _ => self.prepare(container)?,
        }
        let start = container.end();
        let class = self.class.clone();
        container
            .add_object(path, &class, &title, compression, |out| self.write_members(&class, out))?;
        Ok((container.end() - start) as usize)
    }

    /// Checks that the object and all inside it can be written, and turns their bins into members.
    fn prepare(&mut self, container: &mut ContainerWriter<impl Sink>) -> Result<()> {
        let misfit = |problem: String| Error::new(ErrorKind::InvalidInput, problem);
        match std::mem::take(&mut self.body) {
            Body::Opaque(opaque) => {
                opaque.require_movable()?;
                container.describe_shared(&opaque.catalogue);
                self.body = Body::Opaque(opaque);
                return Ok(());
            }
            _ if !is_standard_object(&self.class) && !is_picture(&self.class) => {
                return Err(misfit(format!("a {} cannot be written", self.class)));
            }
            Body::Bins(bins) => self.complete(*bins).map_err(misfit)?,
            other => self.body = other,
        }
        if let Body::Items(items) = &mut self.body {
            let mut items = items.iter_mut().filter_map(|(item, _)| item.as_mut());
            items.try_for_each(|item| item.prepare(container))?;
        }
        self.members.iter_mut().try_for_each(|(_, value)| match value {
            Value::Object(object) if !object.class.is_empty() => object.prepare(container),
            _ => Ok(()),
        })
    }

    fn complete(&mut self, bins: Histogram) -> std::result::Result<(), String> {
        bins.validate().map_err(|cause| cause.to_string())?;
        if self.class == "TAxis" {
            axis::complete(self, &bins.axes[0]);
        } else if histogram::suits(&self.class, &bins) {
            histogram::complete(self, bins);
        } else if sparse::suits(self, &bins) {
            if sparse::is_dense(&self.class) {
                Histogram::count_cells(&bins.axes).map_err(|cause| cause.to_string())?;
            }
            sparse::complete(self, bins);
        } else {
            return Err(format!("its bins are not those of a {}", self.class));
        }
        Ok(())
    }

    /// Writes the members that `class` declares, which is the object's own class or a base.
    fn write_members(&self, class: &str, out: &mut ObjectWriter) {
        let items = self.items();
        match (class, &self.body) {
            (_, Body::Opaque(opaque)) => opaque.write(out),
            ("TObject", _) => out.tobject(self.get("fUniqueID").integer() as u32, self.bits()),
            ("TQObject", _) => {}
            ("TList" | "THashList", _) => {
                out.needs_description_of(class);
                let items: Vec<_> = items.iter().filter(|(item, _)| item.is_some()).collect();
                self.write_collection("TList", items.len(), out, |out| {
                    for (item, option) in items {
                        write_pointer(item.as_ref(), out);
                        out.string(option);
                    }
                });
            }
            ("TObjArray", _) => self.write_collection(class, items.len(), out, |out| {
                let lower_bound = 0u32;
                out.be(lower_bound);
                items.iter().for_each(|(item, _)| write_pointer(item.as_ref(), out));
            }),
            _ => match array_class_dtype(class) {
                Some(dtype) => write_sized(self.get("fArray").numbers(), dtype, out),
                None => out.members(class, |out| {
                    declarations_of(class).for_each(|member| self.write_member(&member, out));
                }),
            },
        }
    }

    fn write_collection(
        &self,
        class: &str,
        len: usize,
        out: &mut ObjectWriter,
        write_items: impl FnOnce(&mut ObjectWriter),
    ) {
        out.members(class, |out| {
            self.write_members("TObject", out);
            out.string(self.get("fName").text());
            out.be(len as u32);
            write_items(out);
        });
    }

    fn write_member(&self, member: &Declaration, out: &mut ObjectWriter) {
        let value = self.get(member.name);
        let object = if let Value::Object(object) = value { Some(&**object) } else { None };
        match member.form {
            Form::Base => self.write_members(member.name, out),
            Form::Number(dtype) | Form::Counter(dtype) if dtype.is_float() => {
                write_numbers(&[value.real()], dtype, out);
            }
            Form::Number(dtype) | Form::Counter(dtype) => {
                out.extend(&value.integer().to_be_bytes()[8 - dtype.width()..]);
            }
            Form::Counted(dtype, counter) => {
                let mut numbers = value.numbers().to_vec();
                numbers.resize(self.get(counter).integer().max(0) as usize, 0.0);
                out.push(u8::from(!numbers.is_empty()));
                write_numbers(&numbers, dtype, out);
            }
            Form::Text => out.string(value.text()),
            Form::Numbering | Form::Vector("string") => out.framed(CONTAINER_VERSION, |out| {
                function::write_names(value.texts(), matches!(member.form, Form::Numbering), out);
            }),
            Form::Vector("TObject*") => out.framed(CONTAINER_VERSION, |out| {
                let items = object.map_or(&[][..], Self::items);
                out.be(items.len() as u32);
                items.iter().for_each(|(item, _)| write_pointer(item.as_ref(), out));
            }),
            Form::Vector(item_type) => write_vector(value.numbers(), item_type, out),
            Form::Object | Form::NeverNull => match array_class_dtype(member.type_name) {
                Some(dtype) => write_sized(value.numbers(), dtype, out),
                None => object.unwrap_or(&Self::default()).write_members(member.type_name, out),
            },
            Form::Pointer => write_pointer(object, out),
        }
    }
}

fn write_pointer(object: Option<&Instance>, out: &mut ObjectWriter) {
    match object {
        Some(object) => out.pointer(&object.class, |out| object.write_members(&object.class, out)),
        None => out.null(),
    }
}

fn write_vector(numbers: &[f64], item_type: &str, out: &mut ObjectWriter) {
    const IS_MEMBERWISE: u16 = 0x4000;
    const CHECKSUM_OF_PAIR: u32 = 0x00d7_bed2;
    if item_type != "pair<double,double>" {
        let dtype = DType::from_cpp_name(item_type).unwrap_or(DType::F64);
        return out.framed(CONTAINER_VERSION, |out| write_sized(numbers, dtype, out));
    }
    out.framed(CONTAINER_VERSION | IS_MEMBERWISE, |out| {
        let (pairs, _) = numbers.as_chunks::<2>();
        out.be(0u16);
        out.numbers([CHECKSUM_OF_PAIR, pairs.len() as u32]);
        out.numbers((0..2).flat_map(|half| pairs.iter().map(move |pair| pair[half])));
    });
}

fn write_sized(numbers: &[f64], dtype: DType, out: &mut ObjectWriter) {
    out.be(numbers.len() as u32);
    write_numbers(numbers, dtype, out);
}

fn write_numbers(numbers: &[f64], dtype: DType, out: &mut ObjectWriter) {
    let numbers = numbers.iter().copied();
    match dtype {
        DType::F64 => out.numbers(numbers),
        DType::F32 => out.numbers(numbers.map(|number| number as f32)),
        _ => numbers
            .for_each(|number| out.extend(&(number as i64).to_be_bytes()[8 - dtype.width()..])),
    }
}
