//! Reads STL, as text with any number of solids or as binary with the faces' colours.

use std::io::BufRead;

use glam::{DVec3, Vec3};

use super::format::is_binary;
use super::mesh::{Model, TriangleMesh, Triangulator};
use super::text::{self, quote};
use super::{Input, Problem};

const HEADER_BYTES: usize = 80;
/// A normal, three corners, and two bytes that may hold a colour.
const RECORD_BYTES: usize = 50;
const VECTOR_BYTES: usize = 12;

pub(super) fn read(mut input: Input<impl BufRead>) -> Result<Model, Problem> {
    // Many binary files start with `solid` too, but their count of triangles has a zero byte or
    // another that is not text.
    if is_binary(&text::decode(input.start()?)) {
        read_binary(input)
    } else {
        read_text(input.into_text()?)
    }
}

fn read_binary(mut input: Input<impl BufRead>) -> Result<Model, Problem> {
    let mut header = [0; HEADER_BYTES];
    let mut count = [0; 4];
    input.read_bytes(&mut header)?;
    input.read_bytes(&mut count)?;
    let count = u64::from(u32::from_le_bytes(count));
    input.check_claim(count, RECORD_BYTES as u64, "triangles")?;
    let room = input.left() / RECORD_BYTES as u64;
    if room > count {
        return Err(format!(
            "the header claims {count} triangles, but the file is long enough for {room}; it is damaged"
        ));
    }
    let colors = ColorConvention::of_header(&header);
    let mut model = Model::default();
    let mut record = [0; RECORD_BYTES];
    for index in 0..count as usize {
        input.read_bytes(&mut record)?;
        let (vectors, attribute) = record.as_chunks::<VECTOR_BYTES>();
        let mut triangle = [0; 3];
        for (vertex, bytes) in triangle.iter_mut().zip(&vectors[1..]) {
            let numbers = bytes.as_chunks().0;
            let position = [0, 1, 2].map(|axis| f32::from_le_bytes(numbers[axis]).into());
            *vertex = (model.mesh.add_vertex(DVec3::from_array(position)))
                .map_err(|problem| format!("byte {}: {problem}", input.offset))?;
        }
        model.mesh.triangles.push(triangle);
        if let Some(color) = colors.decode(u16::from_le_bytes([attribute[0], attribute[1]])) {
            model.paint.push_face_color(index, color);
        }
    }
    Ok(model)
}

/// The two ways in which a face's spare bytes hold five bits for each channel.
#[derive(Clone, Copy)]
enum ColorConvention {
    /// Blue is lowest, and the top bit is set on a face that has a colour.
    VisCam,
    /// Red is lowest, and the top bit is set on a face that has the header's colour.
    Magics { whole_part: Vec3 },
}

impl ColorConvention {
    fn of_header(header: &[u8]) -> Self {
        const KEY: &[u8] = b"COLOR=";
        let mut windows = header.windows(KEY.len() + 3);
        match windows.find_map(|window| window.strip_prefix(KEY)) {
            Some(&[red, green, blue]) => Self::Magics {
                whole_part: Vec3::from([red, green, blue].map(f32::from)) / 255.0,
            },
            _ => Self::VisCam,
        }
    }

    fn decode(self, bits: u16) -> Option<Vec3> {
        const TOP_BIT: u16 = 1 << 15;
        const CHANNEL_MAX: u16 = 31;
        let [low, middle, high] =
            [0, 5, 10].map(|shift| f32::from(bits >> shift & CHANNEL_MAX) / f32::from(CHANNEL_MAX));
        let has_top_bit = bits & TOP_BIT != 0;
        match self {
            Self::VisCam => has_top_bit.then_some(Vec3::new(high, middle, low)),
            // Exporters that colour only the whole part leave the faces' bytes zero.
            Self::Magics { whole_part } if has_top_bit || bits == 0 => Some(whole_part),
            Self::Magics { .. } => Some(Vec3::new(low, middle, high)),
        }
    }
}

#[derive(Default)]
struct TextReader {
    mesh: TriangleMesh,
    /// Those of the facet that is being read.
    corners: Vec<DVec3>,
    triangulator: Triangulator,
    is_within_solid: bool,
    /// The last one, in lower case.
    keyword: String,
}

/// A million faces take seven million lines, so no line allocates.
fn read_text(mut input: Input<impl BufRead>) -> Result<Model, Problem> {
    let mut reader = TextReader::default();
    let mut bytes = Vec::new();
    while input.read_line(&mut bytes)? {
        let added = match str::from_utf8(&bytes) {
            Ok(line) if line.is_ascii() => reader.add_line(line.split_ascii_whitespace()),
            _ => reader.add_line(String::from_utf8_lossy(&bytes).split_whitespace()),
        };
        added.map_err(|problem| input.at_line(problem))?;
    }
    if reader.is_within_solid {
        return Err(input.at_line("the file is cut off before `endsolid`"));
    }
    Ok(Model {
        mesh: reader.mesh,
        ..Default::default()
    })
}

impl TextReader {
    fn add_line<'a>(&mut self, mut words: impl Iterator<Item = &'a str>) -> Result<(), Problem> {
        let Some(keyword) = words.next() else {
            return Ok(());
        };
        self.keyword.clear();
        self.keyword.push_str(keyword);
        self.keyword.make_ascii_lowercase();
        match self.keyword.as_str() {
            "facet" | "endsolid" if !self.corners.is_empty() => {
                return Err("the facet above has no `endfacet`".into());
            }
            "solid" | "facet" => self.is_within_solid = true,
            "outer" | "endloop" => {}
            "vertex" => self.corners.push(parse_vertex(words)?),
            "endfacet" => self.end_facet()?,
            "endsolid" => self.is_within_solid = false,
            _ => return Err(format!("{} is not an STL keyword", quote(keyword))),
        }
        Ok(())
    }

    fn end_facet(&mut self) -> Result<(), Problem> {
        if self.corners.len() < 3 {
            return Err("a facet needs three vertices".into());
        }
        let first = self.mesh.vertices.len();
        for corner in &self.corners {
            self.mesh.add_vertex(*corner)?;
        }
        for triangle in self.triangulator.triangulate(&self.corners)? {
            let vertices = triangle.map(|corner| (first + corner) as u32);
            self.mesh.triangles.push(vertices);
        }
        self.corners.clear();
        Ok(())
    }
}

fn parse_vertex<'a>(words: impl Iterator<Item = &'a str>) -> Result<DVec3, Problem> {
    let mut numbers = words.map(str::parse);
    match std::array::from_fn(|_| numbers.next()) {
        [Some(Ok(x)), Some(Ok(y)), Some(Ok(z)), None] => Ok(DVec3::new(x, y, z)),
        _ => Err("a vertex needs three numbers".into()),
    }
}
