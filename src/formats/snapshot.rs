//! `.mote` files: a scene with its whole state. `docs/files.md` has the layout.

use std::io::{BufRead, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::{Input, ParticleSource, Points, Problem, Word};
use crate::error::refusal;

const MAGIC: &[u8; 8] = b"MOTE\r\n\x1a\n";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    scene: String,
    clock: serde_json::Value,
    count: u32,
    /// Present when the particles came from a file.
    imported: Option<Imported>,
}

#[derive(Serialize, Deserialize)]
struct Imported {
    origin: [f64; 3],
    has_masses: bool,
}

pub struct Snapshot {
    pub scene: String,
    pub clock: serde_json::Value,
    pub positions: Vec<Word>,
    pub velocities: Vec<Word>,
    /// The homes and masses of imported particles.
    pub imported: Option<Arc<Points>>,
}

impl Snapshot {
    pub fn write(
        out: &mut dyn Write,
        scene: String,
        clock: serde_json::Value,
        count: u32,
        imported: Option<&Points>,
        state: &dyn ParticleSource,
    ) -> Result<()> {
        let mut checksum = Xxh3::new();
        let mut put = |bytes: &[u8]| {
            checksum.update(bytes);
            out.write_all(bytes)
        };
        let about = imported.map(|points| Imported {
            origin: points.origin.to_array(),
            has_masses: !points.masses.is_empty(),
        });
        let header = serde_json::to_vec(&Header {
            scene,
            clock,
            count,
            imported: about,
        })?;
        put(&[
            &MAGIC[..],
            &FORMAT.to_le_bytes(),
            &(header.len() as u32).to_le_bytes(),
            &header,
        ]
        .concat())?;
        state.for_each_piece(&mut |piece| Ok(put(bytemuck::cast_slice(piece.positions))?))?;
        state.for_each_piece(&mut |piece| Ok(put(bytemuck::cast_slice(piece.velocities))?))?;
        if let Some(points) = imported {
            put(bytemuck::cast_slice(&points.positions))?;
            put(bytemuck::cast_slice(&points.masses))?;
        }
        Ok(out.write_all(&checksum.digest().to_le_bytes())?)
    }

    pub fn load(path: &Path) -> Result<Self> {
        Self::read(Input::open(path)?).map_err(|problem| refusal!("{}: {problem}", path.display()))
    }

    pub(super) fn read(input: Input<impl BufRead>) -> Result<Self, Problem> {
        let mut file = Checked {
            input,
            checksum: Xxh3::new(),
        };
        if file.input.left() < 16 || file.take::<u8>(8, "bytes")? != MAGIC {
            return Err("this is not a Motefield snapshot".into());
        }
        let [format, header_bytes] = file.take::<[u32; 2]>(1, "words")?[0];
        if format != FORMAT {
            return Err(format!(
                "it is a snapshot of format {format}, and this version reads format {FORMAT}; update Motefield"
            ));
        }
        let header: Header =
            serde_json::from_slice(&file.take(header_bytes, "bytes of header")?)
                .map_err(|error| format!("byte 16: the header is damaged ({error})"))?;
        let (positions, velocities) = (
            file.take(header.count, "particles")?,
            file.take(header.count, "particles")?,
        );
        let mut imported = None;
        if let Some(about) = header.imported {
            let positions = file.take(header.count, "homes")?;
            let masses = file.take(if about.has_masses { header.count } else { 0 }, "masses")?;
            imported = Some(Arc::new(Points {
                origin: about.origin.into(),
                positions,
                masses,
                ..Default::default()
            }));
        }
        let expected = file.checksum.digest();
        if file.take::<u64>(1, "checksum")? != [expected] || file.input.left() > 0 {
            return Err(format!(
                "the checksum at byte {} does not match; the file is damaged",
                file.input.offset - 8
            ));
        }
        Ok(Self {
            scene: header.scene,
            clock: header.clock,
            positions,
            velocities,
            imported,
        })
    }
}

struct Checked<R> {
    input: Input<R>,
    checksum: Xxh3,
}

impl<R: BufRead> Checked<R> {
    fn take<T: bytemuck::Pod>(&mut self, count: u32, what: &str) -> Result<Vec<T>, Problem> {
        self.input
            .check_claim(count.into(), size_of::<T>() as u64, what)?;
        let mut items = vec![T::zeroed(); count as usize];
        self.input
            .read_bytes(bytemuck::cast_slice_mut(&mut items))?;
        self.checksum.update(bytemuck::cast_slice(&items));
        Ok(items)
    }
}
