//! The dots that mark the blocks' places, and by which blocks are picked.

use egui::epaint::ClippedShape;
use egui::{Pos2, Rect};

use super::geometry::project;
use super::{REACH, View, paint, subject};
use crate::app::ui::status::Playback;
use crate::render::Camera;
use crate::scene::{Address, Block, Scene};

const RADIUS: f32 = 4.0;

/// The dots that are neither selected nor pointed at. They are painted apart from the UI's pass, so
/// that they can follow the picture in frames that run none.
pub struct Dots {
    area: Rect,
    left_out: Vec<Address>,
    /// Whether the pass has painted a handle itself, with its outline.
    pub any_is_lit: bool,
}

impl Dots {
    pub(super) fn new(area: Rect, left_out: Vec<Address>, any_is_lit: bool) -> Self {
        Self {
            area,
            left_out,
            any_is_lit,
        }
    }

    pub fn shapes(&self, scene: &Scene, playback: &Playback, camera: &Camera) -> Vec<ClippedShape> {
        let view = View {
            area: self.area,
            camera: *camera,
            playback,
        };
        let dots = visible(scene, &view).into_iter();
        dots.filter(|dot| !self.left_out.contains(&dot.address))
            .map(|dot| ClippedShape {
                clip_rect: self.area,
                shape: paint::dot(dot.at, RADIUS, dot.block),
            })
            .collect()
    }
}

struct Dot<'a> {
    address: Address,
    block: &'a Block,
    at: Pos2,
}

/// In the scene's order.
fn visible<'a>(scene: &'a Scene, view: &View) -> Vec<Dot<'a>> {
    let locate = |(address, block)| {
        let place = subject::place(address, block, view.playback)?;
        let at = project(&view.camera, place)?;
        view.area.contains(at).then_some(Dot { address, block, at })
    };
    scene.blocks().filter_map(locate).collect()
}

/// The selected block's dot lies on top of any others.
pub fn nearest(
    scene: &Scene,
    view: &View,
    at: Pos2,
    reach: f32,
    selected: Option<Address>,
) -> Option<Address> {
    let mut dots = visible(scene, view);
    dots.retain(|dot| dot.at.distance(at) <= reach);
    dots.sort_by(|a, b| a.at.distance(at).total_cmp(&b.at.distance(at)));
    let on_top = dots.iter().find(|dot| Some(dot.address) == selected);
    on_top.or(dots.first()).map(|dot| dot.address)
}

/// The next block whose dot is at the same spot, or else the same block.
pub fn next_at_same_spot(scene: &Scene, view: &View, current: Address) -> Address {
    let dots = visible(scene, view);
    let Some(index) = dots.iter().position(|dot| dot.address == current) else {
        return current;
    };
    let mut others = dots[index + 1..].iter().chain(&dots[..index]);
    let next = others.find(|dot| dot.at.distance(dots[index].at) < REACH);
    next.map_or(current, |dot| dot.address)
}

pub fn title(scene: &Scene, address: Address, block: &Block) -> String {
    match address.system {
        Some(index) if scene.systems.len() > 1 => {
            format!("{}: {}", scene.systems[index].name, block.title())
        }
        _ => block.title(),
    }
}
