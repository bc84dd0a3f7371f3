//! The controls of a text emitter: its lines, and the list of fonts.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use egui::epaint::text::{FontInsert, FontPriority, InsertFontFamily};
use egui::{
    ComboBox, Context, FontData, FontFamily, Id, PopupCloseBehavior, Response, ScrollArea,
    TextEdit, TextStyle, Ui,
};

use super::theme;
use crate::formats::artwork::{fonts, lettering};

const BUILT_IN: &str = "Built-in";
const LIST_HEIGHT: f32 = 300.0;

/// A field of several lines. The text changes as it is typed.
pub fn lines_field(ui: &mut Ui, text: &mut String, width: f32) -> Response {
    let field = TextEdit::multiline(text)
        .desired_rows(2)
        .desired_width(width)
        .char_limit(lettering::MAX_CHARACTERS);
    let response = ui.add(field);
    load_fonts_for(ui, text);
    response
}

/// Gives the panel installed fonts for the characters that its own fonts lack, on another thread.
fn load_fonts_for(ui: &Ui, text: &str) {
    let font = TextStyle::Body.resolve(ui.style());
    let mut lacking: Vec<_> = text.chars().filter(|letter| !letter.is_ascii()).collect();
    ui.ctx()
        .fonts_mut(|fonts| lacking.retain(|letter| !fonts.has_glyph(&font, *letter)));
    ui.data_mut(|data| {
        let tried = data.get_temp_mut_or_default::<BTreeSet<char>>(Id::new("characters tried"));
        lacking.retain(|letter| tried.insert(*letter));
    });
    if lacking.is_empty() {
        return;
    }
    let context = ui.ctx().clone();
    std::thread::spawn(move || {
        for (name, font) in fonts::for_characters(&String::from_iter(lacking)) {
            let data = FontData {
                index: font.index,
                ..FontData::from_owned(font.as_bytes().into())
            };
            let last_resort = InsertFontFamily {
                family: FontFamily::Proportional,
                priority: FontPriority::Lowest,
            };
            context.add_font(FontInsert::new(&name, data, vec![last_resort]));
        }
        context.request_repaint();
    });
}

type Families = Arc<OnceLock<Vec<&'static str>>>;

/// The installed families. The first call starts a thread that fills them in.
fn installed_families(context: &Context) -> Families {
    let id = Id::new("installed families");
    if let Some(families) = context.data(|data| data.get_temp(id)) {
        return families;
    }
    let families = Families::default();
    context.data_mut(|data| data.insert_temp(id, families.clone()));
    let to_fill = families.clone();
    let context = context.clone();
    std::thread::spawn(move || {
        to_fill.get_or_init(fonts::families);
        context.request_repaint();
    });
    families
}

/// An empty name stands for the built-in font.
pub fn font_choice(ui: &mut Ui, name: &mut String, width: f32) -> Response {
    ui.spacing_mut().button_padding.x = 7.0;
    let id = ui.next_auto_id();
    let current = if name.is_empty() { BUILT_IN } else { &*name };
    ComboBox::from_id_salt(id)
        .width(width)
        .truncate()
        .selected_text(current)
        .close_behavior(PopupCloseBehavior::CloseOnClickOutside)
        .show_ui(ui, |ui| font_list(ui, name, id.with("search")))
        .response
}

fn font_list(ui: &mut Ui, name: &mut String, search_id: Id) {
    // A popup keeps its first height, which is from before the fonts are found.
    ui.set_min_height(LIST_HEIGHT);
    let list_bottom = ui.cursor().top() + LIST_HEIGHT;
    let mut search: String = ui.data(|data| data.get_temp(search_id)).unwrap_or_default();
    ui.add(TextEdit::singleline(&mut search).hint_text("Search"));
    let wanted = search.trim().to_lowercase();
    ui.data_mut(|data| data.insert_temp(search_id, search));

    let mut item = |ui: &mut Ui, value: &str, label: &str| {
        if ui.selectable_label(name == value, label).clicked() {
            *name = value.into();
            ui.close();
        }
    };
    item(ui, "", BUILT_IN);
    let families = installed_families(ui.ctx());
    let Some(families) = families.get() else {
        ui.label(theme::small("Looking for fonts…"));
        return;
    };
    let is_wanted = |family: &&&str| family.to_lowercase().contains(&wanted);
    let shown: Vec<_> = families.iter().filter(is_wanted).collect();
    let row_height = ui.spacing().interact_size.y;
    ScrollArea::vertical()
        .auto_shrink(false)
        .max_height(list_bottom - ui.cursor().top())
        .show_rows(ui, row_height, shown.len(), |ui, rows| {
            for family in &shown[rows] {
                item(ui, family, family);
            }
        });
}
