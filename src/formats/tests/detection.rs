//! How a file's format and encoding are told.

use super::*;

#[test]
fn a_format_that_we_do_not_read_is_called_that() {
    let noise: Vec<u8> = testing::numbers(1)
        .take(200)
        .map(|bits| bits as u8)
        .collect();
    let cases: [(&str, &[u8], &str); 8] = [
        ("pcd", b"# .PCD v0.7\nDATA ascii\n1 2 3\n", "it is PCD"),
        ("txt", b"OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n", "it is OFF"),
        (
            "vtu",
            b"<?xml version=\"1.0\"?>\n<VTKFile>",
            "it is VTK XML",
        ),
        (
            "vtk",
            b"<?xml version=\"1.0\"?>\n<VTKFile>",
            "it is VTK XML",
        ),
        ("wav", b"RIFF\x24\0\0\0WAVEfmt ", "it is WAV"),
        ("csv", &noise, "a binary format"),
        ("obj", &noise, "a binary format"),
        ("dat", b"\x9c\xfa\x87\xb1", "line 1: it is neither"),
    ];
    for (extension, bytes, name) in cases {
        let message = refusal(extension, bytes);
        assert!(
            message.contains(name) && message.contains("does not read"),
            "{message}"
        );
        assert!(message.contains(POINT_FORMATS), "{message}");
        assert!(
            message.is_ascii() && !message.contains(['?', '`']),
            "{message}"
        );
    }
}

#[test]
fn every_text_format_follows_a_byte_order_mark_and_any_line_end() {
    let ply = String::from_utf8(ply_samples().remove(0)).unwrap();
    for (extension, text) in [
        ("ply", &ply.replace("\r\n", "\n")[..]),
        ("vtk", VTK_SAMPLE),
        ("obj", OBJ_SAMPLE),
        ("stl", meshes::TEXT_STL_SAMPLE),
        ("pts", tables::PTS_SAMPLE),
        ("xyz", molecules::EXTENDED_SAMPLE),
    ] {
        let expected = positions(&read(extension, text).unwrap());
        let marked = format!("\u{feff}{text}");
        for bytes in [
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.replace('\n', "\r\n").into_bytes(),
            text.replace('\n', "\r").into_bytes(),
        ] {
            assert!(
                positions(&read(extension, bytes).unwrap()) == expected,
                "{extension}"
            );
        }
    }
}

#[test]
fn a_crate_that_panics_gives_a_refusal() {
    let outcome = panic_guard::guarded(|| Vec::<u8>::new().remove(0));
    assert!(outcome.unwrap_err().contains("damaged"));
}
