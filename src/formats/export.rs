//! Writes living particles as CSV, binary PLY or legacy VTK,
//! streaming them so that host memory stays small.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use glam::{DVec3, Vec3};

use crate::error::refuse;
use crate::files;

pub struct Particle {
    /// Counts on through the systems, in order.
    pub id: u32,
    pub system: u8,
    /// Relative to the source's origin.
    pub position: Vec3,
    pub velocity: Vec3,
    pub mass: f32,
    pub color: [u8; 3],
}

/// A state that can be read any number of times.
pub trait ParticleSource {
    fn origin(&self) -> DVec3;
    /// Exports then have a column `system`.
    fn has_several_systems(&self) -> bool;
    /// In id order.
    fn for_each_alive(&self, visit: &mut dyn FnMut(Particle) -> Result<()>) -> Result<()>;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ExportFormat {
    Csv,
    Ply,
    Vtk,
}

impl ExportFormat {
    pub fn of(path: &Path) -> Result<Self> {
        match files::extension(path).as_str() {
            "csv" => Ok(Self::Csv),
            "ply" => Ok(Self::Ply),
            "vtk" => Ok(Self::Vtk),
            _ => refuse!(
                "cannot tell the format of {}; end its name in .csv, .ply, .vtk or .mote",
                path.display()
            ),
        }
    }

    pub fn write(self, out: &mut dyn Write, source: &dyn ParticleSource) -> Result<()> {
        match self {
            Self::Csv => write_csv(out, source),
            Self::Ply => write_ply(out, source),
            Self::Vtk => write_vtk(out, source),
        }
    }
}

fn write_csv(out: &mut dyn Write, source: &dyn ParticleSource) -> Result<()> {
    let has_systems = source.has_several_systems();
    let system_column = if has_systems { ",system" } else { "" };
    writeln!(out, "id,x,y,z,vx,vy,vz,mass,red,green,blue{system_column}")?;
    let origin = source.origin().to_array();
    let mut line = Vec::new();
    source.for_each_alive(&mut |particle| {
        line.clear();
        write!(line, "{}", particle.id)?;
        for (local, origin) in particle.position.to_array().into_iter().zip(origin) {
            if origin == 0.0 {
                write!(line, ",{local}")?;
                continue;
            }
            // The origin is whole, so the local value's own decimals are all that the sum needs.
            let text = local.to_string();
            let decimals = text
                .split_once('.')
                .map_or(0, |(_, decimals)| decimals.len().min(12));
            write!(line, ",{:.decimals$}", origin + text.parse::<f64>()?)?;
        }
        let [vx, vy, vz] = particle.velocity.to_array();
        let [red, green, blue] = particle.color;
        write!(
            line,
            ",{vx},{vy},{vz},{},{red},{green},{blue}",
            particle.mass
        )?;
        if has_systems {
            write!(line, ",{}", particle.system)?;
        }
        writeln!(line)?;
        Ok(out.write_all(&line)?)
    })
}

fn count_alive(source: &dyn ParticleSource) -> Result<u32> {
    let mut count = 0;
    source.for_each_alive(&mut |_| {
        count += 1;
        Ok(())
    })?;
    Ok(count)
}

/// Positions far from zero go out as doubles.
fn position_type(source: &dyn ParticleSource) -> &'static str {
    if source.origin() == DVec3::ZERO {
        "float"
    } else {
        "double"
    }
}

/// One binary record a particle.
fn write_records(
    out: &mut dyn Write,
    source: &dyn ParticleSource,
    fill: impl Fn(&Particle, &mut Vec<u8>),
) -> Result<()> {
    let mut record = Vec::new();
    source.for_each_alive(&mut |particle| {
        record.clear();
        fill(&particle, &mut record);
        Ok(out.write_all(&record)?)
    })
}

#[derive(Clone, Copy)]
enum ByteOrder {
    BigEndian,
    LittleEndian,
}

fn push_floats(record: &mut Vec<u8>, floats: &[f32], order: ByteOrder) {
    for float in floats {
        record.extend(match order {
            ByteOrder::LittleEndian => float.to_le_bytes(),
            ByteOrder::BigEndian => float.to_be_bytes(),
        });
    }
}

/// In the type that [`position_type`] names.
fn push_position(record: &mut Vec<u8>, position: Vec3, origin: DVec3, order: ByteOrder) {
    if origin == DVec3::ZERO {
        push_floats(record, &position.to_array(), order);
        return;
    }
    for double in (position.as_dvec3() + origin).to_array() {
        record.extend(match order {
            ByteOrder::LittleEndian => double.to_le_bytes(),
            ByteOrder::BigEndian => double.to_be_bytes(),
        });
    }
}

fn write_ply(out: &mut dyn Write, source: &dyn ParticleSource) -> Result<()> {
    const ORDER: ByteOrder = ByteOrder::LittleEndian;
    writeln!(
        out,
        "ply\nformat binary_little_endian 1.0\ncomment Motefield particles\nelement vertex {}",
        count_alive(source)?
    )?;
    for (ty, names) in [
        (position_type(source), "x y z"),
        ("float", "vx vy vz mass"),
        ("uchar", "red green blue"),
        ("uint", "id"),
    ] {
        for name in names.split(' ') {
            writeln!(out, "property {ty} {name}")?;
        }
    }
    let has_systems = source.has_several_systems();
    if has_systems {
        writeln!(out, "property uchar system")?;
    }
    writeln!(out, "end_header")?;
    write_records(out, source, |particle, record| {
        push_position(record, particle.position, source.origin(), ORDER);
        push_floats(record, &particle.velocity.to_array(), ORDER);
        push_floats(record, &[particle.mass], ORDER);
        record.extend(particle.color);
        record.extend(particle.id.to_le_bytes());
        if has_systems {
            record.push(particle.system);
        }
    })
}

fn write_vtk(out: &mut dyn Write, source: &dyn ParticleSource) -> Result<()> {
    const ORDER: ByteOrder = ByteOrder::BigEndian;
    let count = count_alive(source)?;
    writeln!(
        out,
        "# vtk DataFile Version 3.0\nMotefield particles\nBINARY\nDATASET POLYDATA\nPOINTS {count} {}",
        position_type(source)
    )?;
    write_records(out, source, |particle, record| {
        push_position(record, particle.position, source.origin(), ORDER)
    })?;
    // ParaView draws only points that belong to a cell.
    writeln!(out, "\nVERTICES {count} {}", 2 * u64::from(count))?;
    for index in 0..count {
        let cell = [1, index].map(u32::to_be_bytes);
        out.write_all(cell.as_flattened())?;
    }
    writeln!(out, "\nPOINT_DATA {count}\nVECTORS velocity float")?;
    write_records(out, source, |particle, record| {
        push_floats(record, &particle.velocity.to_array(), ORDER)
    })?;
    writeln!(out, "\nCOLOR_SCALARS color 3")?;
    write_records(out, source, |particle, record| {
        record.extend(particle.color)
    })?;
    let arrays = if source.has_several_systems() { 3 } else { 2 };
    writeln!(out, "\nFIELD attributes {arrays}\nmass 1 {count} float")?;
    write_records(out, source, |particle, record| {
        record.extend(particle.mass.to_be_bytes())
    })?;
    writeln!(out, "\nid 1 {count} unsigned_int")?;
    write_records(out, source, |particle, record| {
        record.extend(particle.id.to_be_bytes())
    })?;
    if source.has_several_systems() {
        writeln!(out, "\nsystem 1 {count} unsigned_char")?;
        write_records(out, source, |particle, record| record.push(particle.system))?;
    }
    Ok(writeln!(out)?)
}
