//! Scene values on their way to a shader. One description gives both the WGSL that reads them and the words.

use std::fmt::Write;

use glam::{DQuat, DVec3, EulerRot, Vec3, Vec4};

use crate::scene::{Block, Param, Section, Type, Value};

/// A phase is rate × time, wrapped at this. Shaders use it so that the wrap does not show.
const PHASE_PERIOD: f64 = 64.0;

#[derive(Clone, Copy)]
pub enum Datum {
    F32(f32),
    U32(u32),
    Vec3(Vec3),
    Vec4(Vec4),
}

impl From<f64> for Datum {
    fn from(value: f64) -> Self {
        Self::F32(value as f32)
    }
}

impl From<u32> for Datum {
    fn from(value: u32) -> Self {
        Self::U32(value)
    }
}

impl From<DVec3> for Datum {
    fn from(value: DVec3) -> Self {
        Self::Vec3(value.as_vec3())
    }
}

pub fn quaternion(degrees: DVec3) -> DQuat {
    let radians = degrees.map(f64::to_radians);
    DQuat::from_euler(EulerRot::ZYX, radians.z, radians.y, radians.x)
}

/// A block's colour as in a particle's tag: sRGB in the low 24 bits.
pub fn packed_color(block: &Block) -> u32 {
    (block.vector("color") * 255.0)
        .round()
        .dot(DVec3::new(1.0, 256.0, 65_536.0)) as u32
}

impl Datum {
    /// `None` for a type that shaders cannot take. Positions become relative to `origin`.
    pub fn of(param: &Param, value: &Value, origin: DVec3, time: f64) -> Option<Self> {
        Some(match &param.ty {
            Type::Number => value.vector().x.into(),
            Type::Integer => Self::U32(value.vector().x as u32),
            Type::Phase => (value.vector().x * time).rem_euclid(PHASE_PERIOD).into(),
            Type::Vector | Type::Color => value.vector().into(),
            Type::Point => (value.vector() - origin).into(),
            Type::Direction => value.vector().normalize_or(DVec3::Y).into(),
            Type::Rotation => Self::Vec4(quaternion(value.vector()).as_quat().into()),
            Type::Flag => Self::U32((*value == Value::Flag(true)).into()),
            Type::Choice(choices) => {
                Self::U32(choices.iter().position(|choice| choice == value.text())? as u32)
            }
            Type::Text | Type::Matrix | Type::Gradient => return None,
        })
    }

    pub fn words(&self) -> &[u32] {
        match self {
            Self::F32(value) => std::slice::from_ref(bytemuck::cast_ref(value)),
            Self::U32(value) => std::slice::from_ref(value),
            Self::Vec3(value) => bytemuck::cast_slice(value.as_ref()),
            Self::Vec4(value) => bytemuck::cast_slice(value.as_ref()),
        }
    }

    pub fn wgsl_type(&self) -> &'static str {
        match self {
            Self::F32(_) => "f32",
            Self::U32(_) => "u32",
            Self::Vec3(_) => "vec3f",
            Self::Vec4(_) => "vec4f",
        }
    }

    /// The WGSL that rebuilds this value from words `first` on. `vector` gives the WGSL for each four words.
    pub fn wgsl(&self, first: usize, vector: impl Fn(usize) -> String) -> String {
        let ty = if let Self::U32(_) = self {
            "u32"
        } else {
            "f32"
        };
        let word = |at: usize| {
            format!(
                "bitcast<{ty}>({}.{})",
                vector(at / 4),
                &"xyzw"[at % 4..][..1]
            )
        };
        let words: Vec<_> = (first..first + self.words().len()).map(word).collect();
        format!("{}({})", self.wgsl_type(), words.join(", "))
    }
}

pub type Record<'a> = Vec<(&'a str, Datum)>;

/// A block's values, under every parameter that its section shares and then its kind's own.
pub fn record(block: &Block, origin: DVec3) -> Record<'static> {
    let shared = block.kind.section.shared_params();
    let params = if shared.is_empty() {
        &block.kind.params
    } else {
        shared
    };
    let field = |param: &'static std::sync::Arc<Param>| {
        Some((
            param.name.as_str(),
            Datum::of(param, block.value(&param.name), origin, 0.0)?,
        ))
    };
    std::iter::once(("kind", block.kind.index.into()))
        .chain(params.iter().filter_map(field))
        .collect()
}

/// Names for a section's kinds and choices, such as `EMITTER_BALL` and `COLLIDER_SINK`.
pub fn enumerations(section: Section) -> String {
    let kinds = section
        .kinds()
        .iter()
        .map(|kind| (kind.index as usize, &kind.name));
    let choices = section.shared_params().iter().filter_map(|param| {
        if let Type::Choice(names) = &param.ty {
            Some(names)
        } else {
            None
        }
    });
    let constant = |(index, name): (usize, &String)| {
        format!(
            "const {} = {index}u;\n",
            format!("{}_{name}", section.key()).to_uppercase()
        )
    };
    kinds
        .chain(choices.flat_map(|names| names.iter().enumerate()))
        .map(constant)
        .collect()
}

pub fn declare_struct(name: &str, record: &Record) -> String {
    let fields: String = record
        .iter()
        .map(|(field, datum)| format!("{field}: {}, ", datum.wgsl_type()))
        .collect();
    format!(
        "struct {}{} {{ {fields}}}\n",
        name[..1].to_uppercase(),
        &name[1..]
    )
}

/// Records of one shape, each starting on a four-word boundary. Never empty, so that its shape is known.
pub struct Table<'a> {
    pub name: &'static str,
    pub records: Vec<Record<'a>>,
}

impl Table<'_> {
    /// In four-word vectors.
    fn stride(&self) -> usize {
        self.records[0]
            .iter()
            .map(|(_, datum)| datum.words().len())
            .sum::<usize>()
            .div_ceil(4)
    }

    /// In four-word vectors.
    pub fn size(&self) -> usize {
        self.stride() * self.records.len()
    }

    pub fn pack(&self, words: &mut Vec<u32>) {
        for record in &self.records {
            words.extend(record.iter().flat_map(|(_, datum)| datum.words()));
            words.resize(words.len().next_multiple_of(4), 0);
        }
    }

    /// Its struct, and `fn name(row, index)` to read it from the array `values`.
    pub fn declare(&self, start: usize, row_stride: usize) -> String {
        let (name, mut word) = (self.name, 0);
        let ty = format!("{}{}", name[..1].to_uppercase(), &name[1..]);
        let mut text = declare_struct(name, &self.records[0]);
        let at = format!(
            "{start}u + row * {row_stride}u + index * {}u",
            if self.records.len() > 1 {
                self.stride()
            } else {
                0
            }
        );
        let _ = write!(
            text,
            "fn {name}(row: u32, index: u32) -> {ty} {{\n let at = {at};\n return {ty}("
        );
        for (_, datum) in &self.records[0] {
            let _ = write!(
                text,
                "{}, ",
                datum.wgsl(word, |vector| format!("values[at + {vector}u]"))
            );
            word += datum.words().len();
        }
        text + ");\n}\n"
    }
}

/// Colliders as they stand at `time`, with the velocities that their animation gives them over `dt`.
pub fn colliders<'a>(
    blocks: impl Iterator<Item = &'a Block>,
    origin: DVec3,
    time: f64,
    dt: f64,
) -> Table<'static> {
    let describe = |block: &Block| {
        let (before, after) = (block.at(time - 0.5 * dt), block.at(time + 0.5 * dt));
        let turn =
            quaternion(after.vector("rotation")) * quaternion(before.vector("rotation")).inverse();
        let turn = if turn.w < 0.0 { -turn } else { turn };
        let mut record = record(&block.at(time), origin);
        record.push((
            "velocity",
            ((after.vector("position") - before.vector("position")) / dt).into(),
        ));
        record.push(("spin", (turn.to_scaled_axis() / dt).into()));
        record
    };
    let mut records: Vec<_> = blocks.map(describe).collect();
    if records.is_empty() {
        records.push(describe(&Block::new(Section::Collider.default_kind())));
    }
    Table {
        name: "collider",
        records,
    }
}
