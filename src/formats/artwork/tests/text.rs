//! `scripts/test` installs the fonts that these need: DejaVu and Lohit Devanagari.

use super::*;
use crate::formats::artwork::fonts::{Face, Fonts};
use crate::formats::artwork::lettering::{Align, Font, Lettering, MAX_CHARACTERS, Text};
use crate::formats::artwork::text::itemize::Itemizer;

fn plain(text: &str) -> Text {
    Text {
        text: text.into(),
        font: Font::BuiltIn,
        align: Align::Center,
        line_spacing: 1.0,
    }
}

fn in_font(name: &str, text: &str) -> Text {
    Text {
        font: Font::Named(name.into()),
        ..plain(text)
    }
}

#[track_caller]
fn sample(text: Text) -> Points {
    let Lettering { points, warnings } = text.sample(SAMPLING.count).unwrap();
    assert!(warnings.is_empty(), "{warnings:?}");
    points
}

#[test]
fn lines_stand_under_one_another_as_they_are_aligned() {
    for (align, expected_x) in [
        (Align::Left, -0.85),
        (Align::Center, 0.0),
        (Align::Right, 0.85),
    ] {
        let points = sample(Text {
            align,
            ..plain("HHHHHH\r\nH")
        });
        let mut lower = dots(&points);
        lower.retain(|(at, _)| at.y < 0.0);
        assert!(lower.len().abs_diff(2000 / 7) < 15, "{}", lower.len());
        let x = lower.iter().map(|(at, _)| at.x).sum::<f64>() / lower.len() as f64;
        assert!((x - expected_x).abs() < 0.03, "{align:?}: {x}");
    }
    let double_spaced = Text {
        line_spacing: 2.0,
        ..plain("H\nH")
    };
    assert_eq!(dots(&sample(double_spaced)), dots(&sample(plain("H\n\nH"))));
}

#[test]
fn markup_stays_text() {
    let markup = "</tspan></text><rect width='9' height='900'/>&amp;]]>";
    assert!(aspect(&sample(plain(markup))) > 20.0);
}

#[test]
fn letters_join_and_marks_combine() {
    // A non-joiner keeps each letter in its wider, separate form.
    for (joined, apart) in [("ببب", "ب\u{200c}ب\u{200c}ب"), ("क्ष", "क्\u{200c}ष")]
    {
        let joined = aspect(&sample(plain(joined)));
        let apart = aspect(&sample(plain(apart)));
        assert!(joined < 0.8 * apart, "{joined} and {apart}");
    }
    assert_eq!(dots(&sample(plain("e\u{301}"))), dots(&sample(plain("é"))));
    assert!(aspect(&sample(plain("q\u{302}"))) < aspect(&sample(plain("q"))));
}

#[test]
fn runs_follow_the_direction_of_their_line() {
    let runs = |line: &str| {
        let mut itemizer = Itemizer {
            fonts: &Fonts::new(None, line.chars()),
            first_choice: Face::BuiltIn,
            missing: Default::default(),
        };
        let runs = itemizer.runs_of(line).into_iter();
        runs.map(|run| run.text).collect::<Vec<_>>()
    };
    assert_eq!(runs("Hi שלום!"), ["Hi ", "שלום", "!"]);
    assert_eq!(runs("שלום Hi!"), ["!", "Hi", " ", "שלום"]);
    assert_eq!(runs("Hi नमस्ते😀"), ["Hi ", "नमस्ते", "😀"]);
}

#[test]
fn a_character_that_no_font_has_is_named_and_leaves_no_box() {
    let lettering = plain("A\u{378}B").sample(SAMPLING.count).unwrap();
    assert!(lettering.warnings[0].contains("U+0378"));
    assert_eq!(dots(&lettering.points), dots(&sample(plain("AB"))));
    let blank = plain(" \n").sample(SAMPLING.count).unwrap();
    assert!(blank.warnings[0].contains("nothing to draw"));
}

#[test]
fn fonts_are_found_by_name_and_a_wrong_name_gets_the_nearest() {
    let narrow = aspect(&sample(in_font("DejaVu Sans", "iiii")));
    assert!(aspect(&sample(in_font("dejavu sans mono", "iiii"))) > 2.0 * narrow);
    assert!(aspect(&sample(in_font("DejaVu Sans Bold", "iiii"))) > 1.2 * narrow);
    let misspelt = in_font("Dejavo Serif", "iiii")
        .sample(SAMPLING.count)
        .unwrap();
    assert!(misspelt.warnings[0].contains("nearest names are \"DejaVu Serif\""));
    assert_eq!(dots(&misspelt.points), dots(&sample(plain("iiii"))));
}

#[test]
fn a_text_past_the_limit_is_refused() {
    let error = plain(&"a".repeat(MAX_CHARACTERS + 1)).sample(1).map(drop);
    assert!(error.unwrap_err().to_string().contains("the limit is 5000"));
}

#[test]
fn an_older_emoji_takes_an_emoji_font_before_a_font_of_letters() {
    let letters = crate::formats::artwork::fonts::named("DejaVu Sans").unwrap();
    let fonts = Fonts::new(None, "⚡☢".chars());
    assert!(fonts.covers(letters, "⚡☢"));
    assert_ne!(fonts.covering("⚡", letters).next(), Some(letters));
    assert_eq!(fonts.covering("☢", letters).next(), Some(letters));
}
