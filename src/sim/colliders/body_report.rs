//! The rigid bodies of one state, on the host: for hashes, snapshots and tables.

use std::io::Write;

use anyhow::Result;
use glam::DVec3;

use super::body::Body;
use super::body_state::{BodyStates, Pose};
use crate::formats::SavedBodies;
use crate::sim::easing::Easing;
use crate::sim::world::World;

#[derive(Clone, Default)]
pub struct FrozenBodies {
    list: Vec<Body>,
    states: BodyStates,
    easings: Vec<Easing>,
    origin: DVec3,
    time: f64,
}

impl World {
    /// The bodies of the front slot. It waits for the GPU if there are any.
    pub fn freeze_bodies(&self) -> Result<FrozenBodies> {
        let Some(bodies) = &self.bodies else {
            return Ok(FrozenBodies::default());
        };
        Ok(FrozenBodies {
            list: bodies.list.to_vec(),
            states: self.read_front_bodies()?,
            easings: bodies.clock.easings.clone(),
            origin: self.origin,
            time: self.clock.time(),
        })
    }
}

impl FrozenBodies {
    pub fn poses(&self) -> impl Iterator<Item = Pose> {
        let states = self.states.bodies.iter();
        states.map(|state| state.pose(self.origin))
    }

    /// `None` when there are no bodies.
    pub fn to_save(&self) -> Result<Option<SavedBodies>> {
        let saved = SavedBodies {
            easings: serde_json::to_value(&self.easings)?,
            states: bytemuck::pod_collect_to_vec(&self.states.bodies),
            contacts: bytemuck::pod_collect_to_vec(&self.states.contacts),
        };
        Ok((!self.list.is_empty()).then_some(saved))
    }

    /// A row for each body that is between its `start` and its `stop`.
    pub fn write_csv(&self, out: &mut dyn Write) -> Result<()> {
        writeln!(out, "name,x,y,z,vx,vy,vz,qx,qy,qz,qw,wx,wy,wz,mass")?;
        for (body, pose) in self.list.iter().zip(self.poses()) {
            if !body.block.span.contains(self.time) {
                continue;
            }
            let name = body.block.title();
            if name.contains([',', '"', '\n', '\r']) {
                write!(out, "\"{}\"", name.replace('"', "\"\""))?;
            } else {
                write!(out, "{name}")?;
            }
            // A place far from zero needs more digits than an f32 has.
            for coordinate in pose.position.to_array() {
                match self.origin {
                    DVec3::ZERO => write!(out, ",{}", coordinate as f32)?,
                    _ => write!(out, ",{coordinate}")?,
                }
            }
            let mut rest = pose.velocity.to_array().to_vec();
            rest.extend(pose.rotation.to_array());
            rest.extend(pose.angular_velocity.to_array());
            rest.push(body.mass.mass);
            for value in rest {
                write!(out, ",{}", value as f32)?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
