//! Which queue families give the graphics, compute and transfer queues.

use ash::vk;
use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Family {
    pub queues: u32,
    pub graphics: bool,
    pub compute: bool,
    pub transfer: bool,
    pub timestamp_bits: u32,
}

impl Family {
    pub(super) fn new(properties: &vk::QueueFamilyProperties) -> Self {
        let flags = properties.queue_flags;
        Self {
            queues: properties.queue_count,
            graphics: flags.contains(vk::QueueFlags::GRAPHICS),
            compute: flags.contains(vk::QueueFlags::COMPUTE),
            transfer: flags.contains(vk::QueueFlags::TRANSFER),
            timestamp_bits: properties.timestamp_valid_bits,
        }
    }
}

/// Where the compute queue comes from, best first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SecondQueue {
    ComputeFamily(u32),
    GraphicsFamily,
    /// Another family that can also draw. MoltenVK has four such, of one queue each.
    GeneralFamily(u32),
    #[default]
    None,
}

impl SecondQueue {
    pub fn describe(self) -> &'static str {
        match self {
            Self::ComputeFamily(_) => "a compute-only queue family",
            Self::GraphicsFamily => "a second queue of the graphics family",
            Self::GeneralFamily(_) => "a second general queue family",
            Self::None => "one queue only",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct QueuePlan {
    pub graphics: u32,
    pub compute: SecondQueue,
    pub transfer: Option<u32>,
}

impl QueuePlan {
    pub(super) fn new(families: &[Family]) -> Option<Self> {
        let find = |wanted: fn(&Family) -> bool| {
            families.iter().position(wanted).map(|index| index as u32)
        };
        let graphics = find(|family| family.graphics && family.compute)?;
        let other_general = (0..)
            .zip(families)
            .find(|(index, family)| family.compute && *index != graphics);
        let compute = if let Some(family) = find(|family| family.compute && !family.graphics) {
            SecondQueue::ComputeFamily(family)
        } else if families[graphics as usize].queues > 1 {
            SecondQueue::GraphicsFamily
        } else if let Some((family, _)) = other_general {
            SecondQueue::GeneralFamily(family)
        } else {
            SecondQueue::None
        };
        Some(Self {
            graphics,
            compute,
            transfer: find(|family| family.transfer && !family.compute && !family.graphics),
        })
    }

    /// Every family in use, once. Buffers are shared among all of them.
    pub(super) fn families(&self) -> Vec<u32> {
        let mut families = vec![self.graphics];
        if let SecondQueue::ComputeFamily(family) | SecondQueue::GeneralFamily(family) =
            self.compute
        {
            families.push(family);
        }
        if let Some(family) = self.transfer {
            families.push(family);
        }
        families
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compute_family_comes_before_a_second_queue() {
        let family = |queues, graphics, compute| Family {
            queues,
            graphics,
            compute,
            transfer: true,
            timestamp_bits: 64,
        };
        let plan = |families: &[Family]| QueuePlan::new(families).unwrap();
        let full = plan(&[
            family(16, true, true),
            family(2, false, false),
            family(8, false, true),
        ]);
        assert_eq!(full.compute, SecondQueue::ComputeFamily(2));
        assert_eq!(full.families(), [0, 2, 1]);
        assert_eq!(
            plan(&[family(2, true, true)]).compute,
            SecondQueue::GraphicsFamily
        );
        assert_eq!(plan(&[family(1, true, true)]).compute, SecondQueue::None);
    }

    #[test]
    fn a_second_general_family_is_the_last_resort_for_async_compute() {
        let general = |queues| Family {
            queues,
            graphics: true,
            compute: true,
            transfer: true,
            timestamp_bits: 64,
        };
        let plan = |families: &[Family]| QueuePlan::new(families).unwrap();
        let moltenvk = plan(&[general(1); 4]);
        assert_eq!(moltenvk.compute, SecondQueue::GeneralFamily(1));
        assert_eq!(moltenvk.families(), [0, 1]);
        assert_eq!(
            plan(&[general(2), general(1)]).compute,
            SecondQueue::GraphicsFamily
        );
        let graphics_only = Family {
            compute: false,
            ..general(1)
        };
        assert_eq!(
            plan(&[general(1), graphics_only]).compute,
            SecondQueue::None
        );
    }
}
