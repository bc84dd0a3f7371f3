//! Tells a file's format from its first bytes and its extension.

use super::table::Dialect;
use super::{Problem, text, xyz};

/// The formats that give points, for messages and help texts.
pub const POINT_FORMATS: &str =
    "CSV, TSV, XYZ, PTS, ASC, PLY, legacy VTK, LAS, LAZ, OBJ, STL, glTF, GLB, PNG, JPEG or SVG";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    Table(Dialect),
    /// Chemistry XYZ, as against a table of x, y and z.
    Molecule,
    Ply,
    Vtk,
    Las,
    Obj,
    Stl,
    Gltf,
    Picture,
    Svg,
}

/// A format that people may expect us to read.
struct Unsupported {
    name: &'static str,
    extensions: &'static [&'static str],
    signatures: &'static [&'static [u8]],
}

const fn unsupported(
    name: &'static str,
    extensions: &'static [&'static str],
    signatures: &'static [&'static [u8]],
) -> Unsupported {
    Unsupported {
        name,
        extensions,
        signatures,
    }
}

/// Some are text with rows of numbers, which would pass for a table and give the wrong points.
#[rustfmt::skip]
const UNSUPPORTED: &[Unsupported] = &[
    unsupported("PCD", &["pcd"], &[b"# .PCD", b"VERSION 0.7", b"VERSION .7"]),
    unsupported("VTK XML", &["vtu", "vtp", "vti", "vtr", "vts", "vtm", "pvtu", "pvtp", "pvd"], &[b"<VTKFile"]),
    unsupported("E57", &["e57"], &[b"ASTM-E57"]),
    unsupported("PTX", &["ptx"], &[]),
    unsupported("a packed Gaussian splat", &["splat", "ksplat", "spz"], &[]),
    unsupported("OFF", &["off"], &[b"OFF\n", b"OFF\r", b"COFF\n", b"COFF\r"]),
    unsupported("FBX", &["fbx"], &[b"Kaydara FBX"]),
    unsupported("COLLADA", &["dae"], &[]),
    unsupported("3MF", &["3mf"], &[]),
    unsupported("USD", &["usd", "usda", "usdc", "usdz"], &[b"PXR-USDC", b"#usda"]),
    unsupported("a Blender project", &["blend"], &[b"BLENDER"]),
    unsupported("STEP", &["step", "stp"], &[b"ISO-10303-21"]),
    unsupported("DXF", &["dxf"], &[]),
    unsupported("Gmsh", &["msh"], &[b"$MeshFormat"]),
    unsupported("Draco", &["drc"], &[b"DRACO"]),
    unsupported("an ESRI ASCII grid", &[], &[b"ncols ", b"NCOLS "]),
    unsupported("PDB", &["pdb"], &[]),
    unsupported("CIF", &["cif"], &[]),
    unsupported("GROMACS", &["gro"], &[]),
    unsupported("a chemical table", &["mol", "mol2", "sdf"], &[]),
    unsupported("a LAMMPS dump", &["lammpstrj"], &[b"ITEM: TIMESTEP"]),
    unsupported("NumPy", &["npy", "npz"], &[b"\x93NUMPY"]),
    unsupported("HDF5", &["h5", "hdf5"], &[b"\x89HDF"]),
    unsupported("Parquet", &["parquet"], &[b"PAR1\x15"]),
    unsupported("a spreadsheet's workbook", &["xlsx", "ods"], &[]),
    unsupported("JSON", &["json", "geojson"], &[]),
    unsupported("WAV", &["wav"], &[]),
    unsupported("GIF", &["gif"], &[b"GIF87a", b"GIF89a"]),
    unsupported("WebP", &["webp"], &[]),
    unsupported("TIFF", &["tif", "tiff"], &[b"II*\0", b"MM\0*"]),
    unsupported("BMP", &["bmp"], &[]),
    unsupported("PDF", &["pdf"], &[b"%PDF-"]),
    unsupported("a ZIP archive", &["zip"], &[b"PK\x03\x04"]),
    unsupported("gzip", &["gz"], &[b"\x1f\x8b"]),
    unsupported("XML", &["xml"], &[b"<?xml"]),
];

/// Whether a file's name says that it holds points or a shape, and not a scene.
pub fn is_point_extension(extension: &str) -> bool {
    Format::of_extension(extension).is_some()
        || UNSUPPORTED
            .iter()
            .any(|format| format.extensions.contains(&extension))
}

/// The refusal of a file whose format is `name`.
pub(super) fn not_supported(name: &str) -> Problem {
    format!("it is {name}, a format that Motefield does not read; save it as {POINT_FORMATS}")
}

/// Whether decoded text has the control characters that only binary data has.
pub(super) fn is_binary(text: &str) -> bool {
    text.bytes().any(is_binary_byte)
}

/// The same, but lets a few pass, as a database may leave in a cell.
fn is_mostly_binary(text: &str) -> bool {
    // Random bytes have one in thirteen.
    const MIN_TEXT_PER_BINARY_BYTE: usize = 32;
    let binary_bytes = text.bytes().filter(|byte| is_binary_byte(*byte)).count();
    binary_bytes * MIN_TEXT_PER_BINARY_BYTE > text.chars().count()
}

fn is_binary_byte(byte: u8) -> bool {
    // Tabs and line ends lie between these ranges; DOS's end-of-file mark and escape lie above.
    matches!(byte, 0..=8 | 14..=25)
}

impl Format {
    /// `extension` is in lower case, and `start` is the file's first few thousand bytes.
    pub fn detect(extension: &str, start: &[u8]) -> Result<Self, Problem> {
        let start_text = text::decode(start);
        let format = Self::of_signature(start, &start_text).or(Self::of_extension(extension));
        let dialect = match format {
            Some(Self::Table(dialect)) => dialect,
            None => Dialect::Plain,
            Some(Self::Obj) if is_mostly_binary(&start_text) => return Err(not_text()),
            Some(Self::Vtk) if start_text.trim_start().starts_with('<') => {
                return Err(not_supported("VTK XML"));
            }
            Some(format) => return Ok(format),
        };
        let has_extension = |format: &&Unsupported| format.extensions.contains(&extension);
        let has_signature = |format: &&Unsupported| {
            let mut signatures = format.signatures.iter();
            signatures.any(|signature| start.starts_with(signature))
        };
        let by_extension = UNSUPPORTED.iter().find(has_extension);
        if let Some(format) = by_extension.or(UNSUPPORTED.iter().find(has_signature)) {
            Err(not_supported(format.name))
        } else if is_mostly_binary(&start_text) {
            Err(not_text())
        } else if dialect != Dialect::Pts && xyz::is_molecule(&start_text) {
            Ok(Self::Molecule)
        } else {
            Ok(Self::Table(dialect))
        }
    }

    fn of_signature(start: &[u8], start_text: &str) -> Option<Self> {
        let first_line = start_text.split(['\r', '\n']).next()?.to_lowercase();
        if first_line.trim_end() == "ply" {
            Some(Self::Ply)
        } else if first_line.starts_with("# vtk datafile") {
            Some(Self::Vtk)
        } else if start.starts_with(b"LASF") && is_binary(start_text) {
            Some(Self::Las)
        } else if start.starts_with(b"glTF") && is_binary(start_text) {
            Some(Self::Gltf)
        } else if start.starts_with(b"\x89PNG") || start.starts_with(b"\xff\xd8\xff") {
            Some(Self::Picture)
        } else {
            None
        }
    }

    fn of_extension(extension: &str) -> Option<Self> {
        Some(match extension {
            "csv" | "tsv" => Self::Table(Dialect::Plain),
            "xyz" | "extxyz" | "xyzrgb" | "asc" => Self::Table(Dialect::Scan),
            "pts" => Self::Table(Dialect::Pts),
            "ply" => Self::Ply,
            "vtk" => Self::Vtk,
            "las" | "laz" => Self::Las,
            "obj" => Self::Obj,
            "stl" => Self::Stl,
            "gltf" | "glb" => Self::Gltf,
            "png" | "jpg" | "jpeg" => Self::Picture,
            "svg" | "svgz" => Self::Svg,
            _ => return None,
        })
    }
}

fn not_text() -> Problem {
    format!(
        "it is in a binary format that Motefield does not read; save it as {POINT_FORMATS}, with text in UTF-8"
    )
}
