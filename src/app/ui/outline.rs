//! The list of all that is in the scene. Its height is fixed, so nothing in it moves the inspector.

use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Align2, Button, Color32, Frame, Pos2, Rect, Response, Sense, Shape, Stroke, TextStyle, Ui,
    pos2, vec2,
};

use super::edits::{self, Edit};
use super::view_state::{Item, Page};
use super::{theme, widgets};
use crate::app::document::parts;
use crate::scene::{Address, Scene, Section};
use crate::sim::Start;

const ROW_HEIGHT: f32 = 20.0;
const INDENT: f32 = 14.0;
const EYE_WIDTH: f32 = 24.0;
/// What the inspector's common rows and the panel's foot need below the list.
const HEIGHT_BELOW: f32 = 446.0;
const SELECTED_FILL: Color32 = Color32::from_rgb(84, 56, 32);
const PAGES: [Page; 5] = [
    Page::World,
    Page::Time,
    Page::Camera,
    Page::Light,
    Page::Picture,
];

/// The height of the rows that scroll, in a tab that has `available`.
pub fn height(available: f32) -> f32 {
    let rows = ((available - HEIGHT_BELOW) / ROW_HEIGHT).floor();
    // Half a row more shows that the list goes on.
    (rows.clamp(3.0, 13.0) + 0.5) * ROW_HEIGHT
}

/// A page's name, and what it holds.
pub fn describe(page: Page) -> (&'static str, &'static str) {
    match page {
        Page::World => ("World", "The bounds, and the scene's title"),
        Page::Time => ("Time", "The clock and the step"),
        Page::Camera => ("Camera", "Where the picture is seen from"),
        Page::Light => ("Light", "The sun, the sky and the floor"),
        Page::Picture => ("Picture", "What all the systems' looks share"),
    }
}

pub fn title(scene: &Scene, item: Item) -> String {
    match item {
        Item::System(index) => scene.systems[index].name.clone(),
        Item::Block(address) => scene[address].title(),
        Item::Page(page) => describe(page).0.into(),
    }
}

/// Each system with its emitters, then the forces, then the colliders.
pub fn items(scene: &Scene) -> Vec<Item> {
    let blocks = |system, section| {
        (0..scene.section(system, section).len()).map(move |index| {
            Item::Block(Address {
                system,
                section,
                index,
            })
        })
    };
    let mut items = Vec::new();
    if !parts::has_no_particles(scene) {
        for system in 0..scene.systems.len() {
            items.push(Item::System(system));
            items.extend(blocks(Some(system), Section::Emitter));
        }
    }
    items.extend(blocks(None, Section::Force));
    items.extend(blocks(None, Section::Collider));
    items
}

pub fn show(
    ui: &mut Ui,
    scene: &Scene,
    start: &Start,
    selected: Item,
    height: f32,
) -> Option<Edit> {
    let mut edit = None;
    let frame = Frame::new().fill(theme::CARD).corner_radius(8);
    frame.inner_margin(4).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 3.0;
        // What is selected elsewhere is brought into view, once.
        let id = ui.id().with("last selected");
        let is_new = ui.data(|data| data.get_temp(id)) != Some(selected);
        ui.data_mut(|data| data.insert_temp(id, selected));
        let list = List {
            scene,
            start,
            selected,
            reveals_selected: is_new,
        };
        ui.allocate_ui(vec2(ui.available_width(), height), |ui| {
            edit = widgets::scrolled(ui, "list", |ui| list.rows(ui));
        });
        ui.horizontal_top(|ui| {
            if let Some(page) = page_buttons(ui, selected) {
                edit = Some(Edit::Select(Item::Page(page)));
            }
        });
    });
    edit
}

/// What every scene has one of. They stay in view however long the list is.
fn page_buttons(ui: &mut Ui, selected: Item) -> Option<Page> {
    const GAP: f32 = 2.0;
    ui.spacing_mut().item_spacing.x = GAP;
    let width = (ui.available_width() + GAP) / PAGES.len() as f32 - GAP;
    let mut clicked = None;
    for page in PAGES {
        let (name, about) = describe(page);
        let button = Button::new(name).selected(selected == Item::Page(page));
        let response = ui.add_sized([width, ui.spacing().interact_size.y], button);
        if response.on_hover_text(about).clicked() {
            clicked = Some(page);
        }
    }
    clicked
}

struct List<'a> {
    scene: &'a Scene,
    start: &'a Start,
    selected: Item,
    reveals_selected: bool,
}

/// How an item is shown.
struct Row {
    title: String,
    /// What it is.
    remark: String,
    color: Color32,
    indent: f32,
    is_muted: bool,
}

impl Row {
    fn of(scene: &Scene, item: Item) -> Self {
        let mut row = Self {
            title: title(scene, item),
            remark: String::new(),
            color: theme::TEXT,
            indent: 0.0,
            is_muted: edits::is_muted(scene, item),
        };
        match item {
            Item::System(index) => {
                let system = &scene.systems[index];
                let count = widgets::format_number(system.count().into());
                row.remark = format!("{}, {count}", system.model.kind.label());
            }
            Item::Block(address) => {
                let block = &scene[address];
                let is_body = address.section == Section::Collider && block.is_body();
                row.remark = if is_body {
                    "rigid body"
                } else {
                    address.section.key()
                }
                .into();
                row.color = theme::section_color(address.section);
                row.indent = address.system.map_or(0.0, |_| INDENT);
            }
            Item::Page(_) => {}
        }
        row
    }

    fn paint(&self, ui: &Ui, rect: Rect) {
        let painter = ui.painter();
        let opacity = if self.is_muted { 0.4 } else { 1.0 };
        let dot = rect.left_center() + vec2(9.0 + self.indent, 0.0);
        painter.circle_filled(dot, 3.5, self.color.gamma_multiply(opacity));
        let remark = painter.text(
            rect.right_center() - vec2(EYE_WIDTH + 2.0, 0.0),
            Align2::RIGHT_CENTER,
            &self.remark,
            TextStyle::Small.resolve(ui.style()),
            theme::DIM.gamma_multiply(opacity),
        );
        let left = dot.x + 10.0;
        let color = theme::TEXT.gamma_multiply(opacity);
        let font = TextStyle::Body.resolve(ui.style());
        let mut title = LayoutJob::simple_singleline(self.title.clone(), font, color);
        title.wrap = TextWrapping::truncate_at_width(remark.left() - left - 6.0);
        let galley = painter.layout_job(title);
        painter.galley(pos2(left, dot.y - 0.5 * galley.size().y), galley, color);
    }
}

impl List<'_> {
    fn rows(&self, ui: &mut Ui) -> Option<Edit> {
        ui.spacing_mut().item_spacing.y = 0.0;
        let items = items(self.scene);
        if items.is_empty() {
            ui.centered_and_justified(|ui| ui.label(theme::small("Nothing is in the scene yet.")));
        }
        let mut edit = None;
        for item in items {
            edit = edit.or(ui.push_id(item, |ui| self.row(ui, item)).inner);
        }
        edit
    }

    fn row(&self, ui: &mut Ui, item: Item) -> Option<Edit> {
        let size = vec2(ui.available_width(), ROW_HEIGHT);
        let (rect, response) = ui.allocate_exact_size(size, Sense::click());
        let is_selected = item == self.selected;
        if is_selected && self.reveals_selected {
            response.scroll_to_me(None);
        }
        let row = Row::of(self.scene, item);
        widgets::name_button(&response, true, format_args!("Select {}", row.title));
        if is_selected {
            ui.painter().rect_filled(rect, 4.0, SELECTED_FILL);
        } else if response.contains_pointer() || response.has_focus() {
            ui.painter().rect_filled(rect, 4.0, theme::LINE);
        }
        if ui.is_rect_visible(rect) {
            row.paint(ui, rect);
        }
        let eye = eye_button(ui, rect.with_min_x(rect.right() - EYE_WIDTH), &row);
        let mut edit = response.clicked().then_some(Edit::Select(item));
        if eye.clicked() {
            edit = Some(Edit::ToggleMute(item));
        }
        response.context_menu(|ui| edit = edit.or(self.menu(ui, item)));
        edit
    }

    fn menu(&self, ui: &mut Ui, item: Item) -> Option<Edit> {
        let copying = edits::check_duplication(self.scene, self.start, item);
        let removal = edits::check_removal(self.scene, self.start, item);
        let duplicate = widgets::checked_button(ui, copying, Button::new("Duplicate"));
        let remove = widgets::checked_button(ui, removal, Button::new("Remove"));
        let removal = remove.clicked().then_some(Edit::Remove(item));
        removal.or(duplicate.clicked().then_some(Edit::Duplicate(item)))
    }
}

fn eye_button(ui: &Ui, rect: Rect, row: &Row) -> Response {
    let response = ui.interact(rect, ui.id().with("eye"), Sense::click());
    let verb = if row.is_muted { "Unmute" } else { "Mute" };
    widgets::name_button(&response, true, format_args!("{verb} {}", row.title));
    let color = if response.hovered() || response.has_focus() {
        Color32::WHITE
    } else {
        theme::DIM
    };
    if ui.is_rect_visible(rect) {
        paint_eye(ui, rect.center(), color, row.is_muted);
    }
    response.on_hover_text(verb)
}

fn paint_eye(ui: &Ui, centre: Pos2, color: Color32, is_struck_out: bool) {
    const POINTS: u8 = 16;
    let stroke = Stroke::new(1.1, color);
    // Two parabolas that meet in the corners.
    let outline = (0..POINTS).map(|index| {
        let angle = std::f32::consts::TAU * f32::from(index) / f32::from(POINTS);
        let (sine, cosine) = angle.sin_cos();
        centre + vec2(6.5 * cosine, 4.0 * sine * sine.abs())
    });
    let painter = ui.painter();
    painter.add(Shape::closed_line(outline.collect(), stroke));
    if is_struck_out {
        let reach = vec2(5.5, -5.5);
        painter.line_segment([centre - reach, centre + reach], stroke);
    } else {
        painter.circle_filled(centre, 2.0, color);
    }
}
