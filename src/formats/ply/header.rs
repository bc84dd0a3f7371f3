//! A PLY's header, which declares its elements and their properties.

use std::io::BufRead;

use crate::formats::Problem;
use crate::formats::scalar::{Encoding, Numbers, Scalar, count};
use crate::formats::text::quote;

pub struct Property {
    pub name: String,
    pub ty: Scalar,
    /// The type of the length, if it is a list.
    pub length: Option<Scalar>,
}

pub struct Element {
    pub name: String,
    pub count: u64,
    pub properties: Vec<Property>,
}

#[derive(Default)]
struct Header {
    encoding: Option<Encoding>,
    elements: Vec<Element>,
}

impl Header {
    fn add_line(&mut self, words: &[&str]) -> Result<(), Problem> {
        match *words {
            [] | ["comment" | "obj_info" | "end_header", ..] => {}
            ["format", "ascii", ..] => self.encoding = Some(Encoding::Text),
            ["format", "binary_little_endian", ..] => self.encoding = Some(Encoding::LittleEndian),
            ["format", "binary_big_endian", ..] => self.encoding = Some(Encoding::BigEndian),
            ["property", "list", length, ty, name] => self.add_property(name, ty, Some(length))?,
            ["property", ty, name] => self.add_property(name, ty, None)?,
            ["element", name, number] => self.elements.push(Element {
                name: name.to_lowercase(),
                count: count(number)?,
                properties: Vec::new(),
            }),
            _ => {
                let line = quote(&words.join(" "));
                return Err(format!("{line} is not a PLY header line"));
            }
        }
        Ok(())
    }

    fn add_property(&mut self, name: &str, ty: &str, length: Option<&str>) -> Result<(), Problem> {
        let property = Property {
            name: name.into(),
            ty: Scalar::named(ty)?,
            length: length.map(Scalar::named).transpose()?,
        };
        let Some(element) = self.elements.last_mut() else {
            return Err("a property stands before any element".into());
        };
        element.properties.push(property);
        Ok(())
    }
}

pub fn read_header(file: &mut Numbers<impl BufRead>) -> Result<Vec<Element>, Problem> {
    let first = file.words()?.unwrap_or_default();
    if first.len() != 1 || !first[0].eq_ignore_ascii_case("ply") {
        return Err("line 1: a PLY file starts with `ply`".into());
    }
    let mut header = Header::default();
    loop {
        let Some(words) = file.words()? else {
            return Err(file.here("the file is cut off before `end_header`"));
        };
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        header
            .add_line(&words)
            .map_err(|problem| file.here(problem))?;
        if words.first() == Some(&"end_header") {
            let Some(encoding) = header.encoding else {
                return Err(file.here("the header has no `format`"));
            };
            file.encoding = encoding;
            return Ok(header.elements);
        }
    }
}
