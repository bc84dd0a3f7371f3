use std::io::Write;

use super::*;

fn svg(body: &str) -> String {
    format!("<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 100 100'>{body}</svg>")
}

fn draw(body: &str) -> Points {
    read("drawing.svg", svg(body)).unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, reason: &str) {
    let error = read("drawing.svg", bytes).map(drop).unwrap_err();
    assert!(error.is::<crate::error::Refusal>());
    assert!(error.to_string().contains(reason), "{error}");
}

const SQUARE: &str = "<rect width='50' height='50' fill='#c8283c'/>";

#[test]
fn shapes_keep_their_places_and_colours_and_opacity_thins_them() {
    let faint = "<rect x='50' y='50' width='50' height='50' fill='blue' opacity='0.25'/>";
    let points = draw(&format!("{SQUARE}{faint}"));
    assert_eq!(note_of(&points), "");
    let (red, blue): (Vec<_>, Vec<_>) = dots(&points).into_iter().partition(|(at, _)| at.x < 0.0);
    assert!(
        red.iter()
            .all(|(at, color)| at.y >= 0.0 && *color == [200, 40, 60])
    );
    assert!(
        blue.iter()
            .all(|(at, color)| at.y <= 0.0 && *color == [0, 0, 255])
    );
    assert!(blue.len().abs_diff(400) < 20, "{}", blue.len());
}

#[test]
fn the_stated_size_the_encoding_and_compression_change_nothing() {
    let plain = svg(SQUARE);
    let sized = |size| {
        plain.replace(
            "viewBox",
            &format!("width='{size}' height='{size}' viewBox"),
        )
    };
    let utf16 = format!("\u{feff}{plain}");
    for (name, bytes) in [
        ("a.svg", sized("1e9").into_bytes()),
        ("a.svg", sized("0.01mm").into_bytes()),
        (
            "a.svg",
            utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ),
        ("a.svgz", gzip(plain.as_bytes())),
    ] {
        let (low, high) = read(name, bytes).unwrap().extent();
        assert!(low.abs_diff_eq([-1.0, 0.0, 0.0].into(), 0.01), "{low}");
        assert!(high.abs_diff_eq([0.0, 1.0, 0.0].into(), 0.01), "{high}");
    }
}

#[test]
fn text_is_drawn_without_boxes_for_what_no_font_has() {
    let text = |words| draw(&format!("<text x='5' y='50' fill='red'>{words}</text>"));
    let plain = text("Hello");
    assert!((2.0..4.0).contains(&aspect(&plain)) && note_of(&plain).is_empty());
    for unassigned in ["Hello\u{378}", "Hello&#x378;"] {
        let points = text(unassigned);
        assert!(note_of(&points).contains("U+0378"));
        assert!((aspect(&points) - aspect(&plain)).abs() < 0.1);
    }
    assert_eq!(note_of(&text("A fine 😀 in Tiếng Việt")), "");
    let substituted = draw("<text y='50' font-family='No Such Font' fill='red'>Hi</text>");
    assert!(note_of(&substituted).contains("\"No Such Font\""));
}

#[test]
fn a_line_whose_fonts_join_letters_differently_is_still_drawn() {
    let points = draw(
        "<text y='50' fill='red'><tspan font-family='DejaVu Serif'>office é</tspan>\
         <tspan font-family='DejaVu Sans Mono' font-weight='bold'>ffi نلا नमस्ते</tspan></text>",
    );
    assert!(aspect(&points) > 5.0);
    assert!(note_of(&points).contains("all its text is in one"));
}

#[test]
fn it_reads_local_pictures_and_names_what_it_leaves_out() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let green = image::RgbImage::from_pixel(2, 2, [0, 255, 0].into());
    green.save(path("green dot.png")).unwrap();
    std::fs::create_dir(path("folder")).unwrap();
    let mut body = String::from("<foreignObject/><circle r='-1'/><use href='other.svg#a'/>");
    for href in [
        "green%20dot.png",
        "gone.png",
        "folder",
        "https://example.invalid/a.png",
    ] {
        body += &format!("<image href='{href}' width='50' height='50'/>");
    }
    std::fs::write(path("a.svg"), svg(&body)).unwrap();
    let points = formats::read_points(&path("a.svg"), SAMPLING).unwrap();
    assert!(dots(&points).iter().all(|(_, color)| *color == [0, 255, 0]));
    let note = note_of(&points);
    for omission in [
        "<foreignObject>",
        "Circle has an invalid 'r'",
        "\"other.svg#a\" in another file",
        "`gone.png` is missing",
        "`folder` is not a regular file",
        "a.png` is not a local file",
    ] {
        assert!(note.contains(omission), "{note}");
    }
}

#[test]
fn damaged_and_excessive_drawings_are_refused() {
    assert_refused(&svg(SQUARE)[..80], "not well-formed XML");
    assert_refused("<html/>", "root element is <html>");
    assert_refused("<svg width='0' height='0'/>", "above 0");
    assert_refused(
        svg("<flowRoot/>"),
        "draws nothing on its page; not drawn as written: <flowRoot>",
    );
    assert_refused(gzip(&vec![b' '; 65 << 20]), "more than 64 MiB");
    let deep = "<g>".repeat(2000) + &"</g>".repeat(2000);
    assert_refused(svg(&deep), "nested more than 1024 deep");
    let long_line = format!("<text>{}</text>", "a".repeat(5001));
    assert_refused(svg(&long_line), "5000 characters");
    let mask = |level: u32| {
        let user = format!("<rect width='9' height='9' mask='url(#m{})'/>", level + 1);
        format!("<mask id='m{level}'>{}</mask>", user.repeat(10))
    };
    let masks: String = (0..12).map(mask).collect();
    assert_refused(svg(&masks), "20 million times");
    let huge_tile = format!(
        "<pattern id='p' patternUnits='userSpaceOnUse' width='1e6' height='1e6'>{SQUARE}</pattern>\
         <rect width='100' height='100' fill='url(#p)'/>"
    );
    assert_refused(svg(&huge_tile), "128 million pixels");
    let steps = "<feGaussianBlur stdDeviation='1'/>".repeat(2000);
    let blurred = format!("<filter id='f'>{steps}</filter><g filter='url(#f)'>{SQUARE}</g>");
    assert_refused(svg(&blurred), "too long to draw");
}

#[test]
fn markers_within_markers_do_not_multiply() {
    let zigzag = format!("M0 0{}", " l1 1 l1 -1".repeat(20));
    let mut body = String::new();
    for level in 0..8 {
        let next = level + 1;
        body += &format!(
            "<marker id='m{level}'><path d='{zigzag}' marker-mid='url(#m{next})'/></marker>"
        );
    }
    body += &format!("<path d='{zigzag}' stroke='red' marker-mid='url(#m0)'/>");
    assert!(note_of(&draw(&body)).contains("markers within markers"));
}

#[test]
fn a_character_that_no_font_has_stays_in_ids() {
    // Two of Unicode's ideographs that no test machine's font has.
    let [first, second] = ['\u{2a6d0}', '\u{2a6d1}'];
    let square = |id, color, x| {
        format!(
            "<linearGradient id='{id}'><stop stop-color='{color}'/></linearGradient>\
             <rect x='{x}' width='20' height='20' fill='url(#{id})'/>"
        )
    };
    let squares = square(first, "#f00", 0) + &square(second, "#00f", 50);
    let points = draw(&format!("{squares}<text y='90'>{first}{second}</text>"));
    assert!(note_of(&points).contains("U+2A6D1"));
    for color in [[255, 0, 0], [0, 0, 255]] {
        assert!(dots(&points).iter().any(|(_, found)| *found == color));
    }
}

#[test]
fn what_a_drawing_within_a_drawing_lacks_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, body| std::fs::write(folder.path().join(name), svg(body)).unwrap();
    write(
        "inner.svg",
        "<foreignObject/><image href='a.png' width='9' height='9'/>\
         <text y='30' fill='red'>A 😀</text><text y='60' fill='red'>\u{378}</text>",
    );
    write(
        "outer.svg",
        "<image href='inner.svg' width='90' height='90'/>",
    );
    let points = formats::read_points(&folder.path().join("outer.svg"), SAMPLING).unwrap();
    let note = note_of(&points);
    for omission in ["<foreignObject>", "\"a.png\", which", "U+0378"] {
        assert!(note.contains(omission), "{note}");
    }
    assert!(!note.contains("U+1F600"), "{note}");
}
