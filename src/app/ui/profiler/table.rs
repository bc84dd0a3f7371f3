//! A table of groups that fold, whose rows sort by any column. Only its headings are widgets.

use std::cmp::Ordering;
use std::collections::HashSet;

use egui::{Align2, Color32, Pos2, Rangef, Rect, Sense, Ui, WidgetInfo, WidgetType, pos2, vec2};

use super::scrolling;
use crate::app::ui::canvas::{Cached, Canvas, TextCache};
use crate::app::ui::{theme, widgets};

const ROW_HEIGHT: f32 = 15.0;
const INDENT: f32 = 14.0;
const CELL_PADDING: f32 = 4.0;
/// Kept free for the scroll bar, so that no column moves when it appears.
const SCROLL_BAR_WIDTH: f32 = 9.0;

pub struct Column {
    pub title: &'static str,
    pub help: String,
    /// The first column has the names, and takes the width that the others leave.
    pub width: f32,
}

#[derive(Default)]
pub struct Cell {
    pub text: String,
    /// What it sorts by. An empty cell has none.
    pub value: Option<f64>,
    pub color: Color32,
}

#[derive(Default)]
pub struct Row {
    pub name: String,
    pub color: Color32,
    /// For the columns after the first.
    pub cells: Vec<Cell>,
    /// The length of the bar behind the name, from 0 to 1.
    pub bar: f32,
    pub children: Vec<Row>,
    pub starts_open: bool,
}

#[derive(Default)]
pub struct Contents {
    pub columns: Vec<Column>,
    pub groups: Vec<Row>,
    /// Whether the groups sort too, and not only the rows within them.
    pub sorts_groups: bool,
    /// The column that sorts until the user picks one.
    pub default_sort: usize,
}

#[derive(Clone, Copy)]
struct Sort {
    column: usize,
    is_descending: bool,
}

impl Sort {
    /// Names start from A, and figures from the largest.
    fn by(column: usize) -> Self {
        Self {
            column,
            is_descending: column > 0,
        }
    }

    fn compare(self, a: &Row, b: &Row) -> Ordering {
        let directed = |order: Ordering| {
            if self.is_descending {
                order.reverse()
            } else {
                order
            }
        };
        let Some(cell) = self.column.checked_sub(1) else {
            return directed(a.name.to_lowercase().cmp(&b.name.to_lowercase()));
        };
        let value = |row: &Row| row.cells.get(cell).and_then(|cell| cell.value);
        let order = match (value(a), value(b)) {
            (Some(a), Some(b)) => directed(a.total_cmp(&b)),
            // Empty cells go last either way.
            (a, b) => a.is_none().cmp(&b.is_none()),
        };
        order.then_with(|| a.name.cmp(&b.name))
    }
}

/// A row as it is shown.
struct Line<'a> {
    row: &'a Row,
    is_group: bool,
    is_open: bool,
}

#[derive(Default)]
struct Rows {
    contents: Contents,
    /// The names of the groups that the user has opened or closed.
    toggled: HashSet<String>,
}

impl Rows {
    fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.contents.groups.iter().flat_map(|group| {
            let is_open = group.starts_open != self.toggled.contains(&group.name);
            let line = move |row, is_group| Line {
                row,
                is_group,
                is_open,
            };
            let children = if is_open { &group.children[..] } else { &[] };
            let children = children.iter().map(move |child| line(child, false));
            std::iter::once(line(group, true)).chain(children)
        })
    }

    /// Where a column lies in a table that covers `table`.
    fn column_range(&self, table: Rangef, column: usize) -> Rangef {
        let columns = &self.contents.columns;
        let right = table.max
            - columns[column + 1..]
                .iter()
                .map(|column| column.width)
                .sum::<f32>();
        match column {
            0 => Rangef::new(table.min, right),
            _ => Rangef::new(right - columns[column].width, right),
        }
    }

    fn draw_line(&self, canvas: &mut Canvas, area: Rect, line: &Line) {
        let row = line.row;
        let cell_area = |column| {
            Rect::from_x_y_ranges(self.column_range(area.x_range(), column), area.y_range())
        };
        let name_area = cell_area(0).with_min_x(area.left() + INDENT);
        if line.is_group {
            canvas.fill(area.shrink2(vec2(0.0, 0.5)), theme::CARD);
        }
        if !row.children.is_empty() {
            let direction = if line.is_open {
                vec2(0.0, 1.0)
            } else {
                vec2(1.0, 0.0)
            };
            draw_pointer(
                canvas,
                area.left_center() + vec2(0.5 * INDENT, 0.0),
                direction,
                theme::DIM,
            );
        }
        if row.bar * name_area.width() >= 1.0 {
            let bar = name_area.with_max_x(name_area.left() + row.bar * name_area.width());
            canvas.fill(bar.shrink2(vec2(0.0, 1.0)), row.color.gamma_multiply(0.25));
        }
        let color = if line.is_group {
            row.color
        } else {
            theme::TEXT
        };
        canvas.elided_text(name_area.shrink2(vec2(2.0, 0.0)), &row.name, color);
        for (index, cell) in row.cells.iter().enumerate() {
            if !cell.text.is_empty() {
                let at = cell_area(index + 1).right_center() - vec2(CELL_PADDING, 0.0);
                canvas.text(at, Align2::RIGHT_CENTER, &cell.text, cell.color);
            }
        }
    }

    /// For a screen reader, a line a row.
    fn as_text(&self) -> String {
        let mut text = String::new();
        for line in self.lines() {
            text += &line.row.name;
            for cell in line.row.cells.iter().filter(|cell| !cell.text.is_empty()) {
                text += ", ";
                text += &cell.text;
            }
            text += "\n";
        }
        text
    }
}

#[derive(Default)]
pub struct Table {
    rows: Rows,
    revision: Option<u64>,
    chosen_sort: Option<Sort>,
    headings: Cached<Rect>,
    body: Cached<Rect>,
}

impl Table {
    /// Calls `contents` only if the revision has changed.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        texts: &mut TextCache,
        revision: u64,
        contents: impl FnOnce() -> Contents,
    ) {
        if self.revision != Some(revision) {
            self.revision = Some(revision);
            self.rows.contents = contents();
            self.apply_sort();
        }
        ui.spacing_mut().item_spacing.y = 1.0;
        let width = ui.available_width() - SCROLL_BAR_WIDTH;
        self.show_headings(ui, texts, width);
        scrolling(ui, |ui| self.show_body(ui, texts, width));
    }

    fn sort(&self) -> Sort {
        self.chosen_sort
            .unwrap_or(Sort::by(self.rows.contents.default_sort))
    }

    fn apply_sort(&mut self) {
        let sort = self.sort();
        let contents = &mut self.rows.contents;
        if contents.sorts_groups {
            contents.groups.sort_by(|a, b| sort.compare(a, b));
        }
        for group in &mut contents.groups {
            group.children.sort_by(|a, b| sort.compare(a, b));
        }
        self.headings.invalidate();
        self.body.invalidate();
    }

    fn show_headings(&mut self, ui: &mut Ui, texts: &mut TextCache, width: f32) {
        let (id, area) = ui.allocate_space(vec2(width, ROW_HEIGHT + 2.0));
        let heading_area = |rows: &Rows, column| {
            Rect::from_x_y_ranges(rows.column_range(area.x_range(), column), area.y_range())
        };
        let mut clicked = None;
        for (index, column) in self.rows.contents.columns.iter().enumerate() {
            let response = ui.interact(
                heading_area(&self.rows, index),
                id.with(index),
                Sense::click(),
            );
            widgets::name_button(&response, true, format_args!("Sort by {}", column.title));
            if response.hovered() || response.has_focus() {
                ui.painter().rect_filled(response.rect, 3.0, theme::LINE);
            }
            if response.on_hover_text(&column.help).clicked() {
                clicked = Some(index);
            }
        }
        if let Some(column) = clicked {
            let mut sort = Sort::by(column);
            if column == self.sort().column {
                sort.is_descending = !self.sort().is_descending;
            }
            self.chosen_sort = Some(sort);
            self.apply_sort();
        }

        let sort = self.sort();
        self.headings.paint(ui, texts, area, |canvas| {
            for (index, column) in self.rows.contents.columns.iter().enumerate() {
                let cell = heading_area(&self.rows, index);
                let color = if index == sort.column {
                    Color32::WHITE
                } else {
                    theme::DIM
                };
                let (at, anchor) = match index {
                    0 => (
                        cell.left_center() + vec2(INDENT + 2.0, 0.0),
                        Align2::LEFT_CENTER,
                    ),
                    _ => (
                        cell.right_center() - vec2(CELL_PADDING, 0.0),
                        Align2::RIGHT_CENTER,
                    ),
                };
                let title = canvas.text(at, anchor, column.title, color);
                if index == sort.column {
                    let direction = vec2(0.0, if sort.is_descending { 1.0 } else { -1.0 });
                    draw_pointer(
                        canvas,
                        title.left_center() - vec2(6.0, 0.0),
                        direction,
                        theme::ACCENT,
                    );
                }
            }
        });
    }

    fn show_body(&mut self, ui: &mut Ui, texts: &mut TextCache, width: f32) {
        let height = self.rows.lines().count() as f32 * ROW_HEIGHT;
        let (area, response) = ui.allocate_exact_size(vec2(width, height), Sense::CLICK);
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Label, true, self.rows.as_text()));
        let line_area = |index: usize| {
            let top = area.top() + index as f32 * ROW_HEIGHT;
            Rect::from_min_size(pos2(area.left(), top), vec2(width, ROW_HEIGHT))
        };
        self.body.paint(ui, texts, area, |canvas| {
            for (index, line) in self.rows.lines().enumerate() {
                self.rows.draw_line(canvas, line_area(index), &line);
            }
        });

        let Some(pointer) = response.interact_pointer_pos().or(response.hover_pos()) else {
            return;
        };
        let index = ((pointer.y - area.top()) / ROW_HEIGHT) as usize;
        let Some(line) = self.rows.lines().nth(index) else {
            return;
        };
        ui.painter()
            .rect_filled(line_area(index), 0.0, Color32::from_white_alpha(10));
        if response.clicked() && !line.row.children.is_empty() {
            let name = line.row.name.clone();
            if !self.rows.toggled.remove(&name) {
                self.rows.toggled.insert(name);
            }
            self.body.invalidate();
        }
    }
}

/// A small triangle that points in a direction.
fn draw_pointer(canvas: &mut Canvas, centre: Pos2, direction: egui::Vec2, color: Color32) {
    let base = centre.round() - 2.0 * direction;
    let half = 4.0 * direction.rot90();
    canvas.triangle([base - half, base + half, base + 4.0 * direction], color);
}
