//! Writes a `.mote` file, a column at a time.

use std::io::Write;

use anyhow::Result;
use glam::DVec3;
use serde_json::Value as Json;
use xxhash_rust::xxh3::Xxh3;

use super::header::{
    AttributeHeader, FORMAT, GridHeader, Header, ImportHeader, MAGIC, PARTICLES_FORMAT,
    SystemHeader,
};
use super::{SavedBodies, SavedMesh};
use crate::formats::Points;

/// What a snapshot holds of a system besides its columns.
pub struct SystemToSave<'a> {
    pub clock: Json,
    pub count: u32,
    pub attributes: Vec<AttributeHeader>,
    pub grid: Option<GridHeader>,
    /// How many points each emitter's shape has, and then each morph's.
    pub shapes: Vec<u32>,
    pub imported: Option<&'a Points>,
}

/// Streams a snapshot out. For each system, [`Self::write`] its positions, its velocities, each
/// of its attributes, its grid's and its shapes' points, and then call [`Self::end_system`].
pub struct SnapshotWriter<'a> {
    out: &'a mut dyn Write,
    checksum: Xxh3,
}

impl<'a> SnapshotWriter<'a> {
    pub fn new(
        out: &'a mut dyn Write,
        scene: String,
        clock: Json,
        origin: DVec3,
        systems: &[SystemToSave],
        meshes: &[SavedMesh],
        bodies: Option<&SavedBodies>,
    ) -> Result<Self> {
        let describe = |system: &SystemToSave| SystemHeader {
            clock: system.clock.clone(),
            count: system.count,
            attributes: system.attributes.clone(),
            grid: system.grid.clone(),
            shapes: system.shapes.clone(),
            imported: system.imported.map(|points| ImportHeader {
                origin: points.origin,
                has_masses: !points.masses.is_empty(),
                summary: Some(points.summary().clone()),
            }),
        };
        let has_grid = systems.iter().any(|system| system.grid.is_some());
        let format = if has_grid || !meshes.is_empty() || bodies.is_some() {
            FORMAT
        } else {
            PARTICLES_FORMAT
        };
        let systems = systems.iter().map(describe).collect();
        let header = serde_json::to_vec(&Header {
            scene,
            clock,
            origin,
            systems,
            meshes: meshes.iter().map(|mesh| mesh.header.clone()).collect(),
            bodies: bodies.map(SavedBodies::header),
        })?;
        let mut writer = Self {
            out,
            checksum: Xxh3::new(),
        };
        writer.write(MAGIC)?;
        writer.write(&format.to_le_bytes())?;
        writer.write(&(header.len() as u32).to_le_bytes())?;
        writer.write(&header)?;
        for mesh in meshes {
            writer.write(bytemuck::cast_slice(&mesh.distances))?;
            writer.write(bytemuck::cast_slice(&mesh.shading))?;
        }
        if let Some(bodies) = bodies {
            writer.write(bytemuck::cast_slice(&bodies.states))?;
            writer.write(bytemuck::cast_slice(&bodies.contacts))?;
        }
        Ok(writer)
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.checksum.update(bytes);
        Ok(self.out.write_all(bytes)?)
    }

    pub fn end_system(&mut self, system: &SystemToSave) -> Result<()> {
        if let Some(points) = system.imported {
            self.write(bytemuck::cast_slice(&points.positions))?;
            self.write(bytemuck::cast_slice(&points.masses))?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        Ok(self.out.write_all(&self.checksum.digest().to_le_bytes())?)
    }
}
