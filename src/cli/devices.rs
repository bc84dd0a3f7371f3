//! `motefield devices`.

use anyhow::Result;

use crate::console;
use crate::gpu::{Adapter, Instance};
use crate::scene::Scene;
use crate::sim::largest_count;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let instance = Instance::new(false, None)?;
    let adapters = Adapter::list(&instance)?;
    let largest = |adapter: &Adapter| match adapter.unusable {
        Some(_) => 0,
        None => largest_count(
            &Scene::default(),
            adapter.memory_budget(&instance),
            adapter.limits.binding_range,
        ),
    };
    if !args.json {
        let describe = |adapter| describe(adapter, largest(adapter));
        let descriptions: Vec<_> = adapters.iter().map(describe).collect();
        return console::print(&descriptions.join("\n"));
    }
    let mut json = serde_json::to_value(&adapters)?;
    for adapter in &adapters {
        json[adapter.index]["largest_count"] = largest(adapter).into();
    }
    console::print(&format!("{json:#}\n"))
}

fn describe(adapter: &Adapter, largest: u32) -> String {
    let limits = &adapter.limits;
    let kind = format!("{:?}", adapter.kind).to_lowercase();
    let mut text = format!(
        "{}: {} ({kind}, Vulkan {})\n",
        adapter.index, adapter.name, adapter.vulkan
    );
    if let Some(reason) = &adapter.unusable {
        return format!("{text}   unusable: {reason}\n");
    }
    let mut row = |name: &str, value: String| text += &format!("   {name:<20}{value}\n");
    let yes = |has: bool| if has { "yes" } else { "no" };
    row("driver", adapter.driver.clone());
    row("memory", format!("{} MiB", adapter.memory_bytes >> 20));
    row("largest count", format!("{largest} free particles"));
    for (index, family) in adapter.families.iter().enumerate() {
        let mut uses = Vec::new();
        if family.graphics {
            uses.push("graphics");
        }
        if family.compute {
            uses.push("compute");
        }
        if family.transfer {
            uses.push("transfer");
        }
        if uses.is_empty() {
            uses.push("other");
        }
        let queues = format!("{} × {}", family.queues, uses.join(", "));
        row(&format!("queue family {index}"), queues);
    }
    row("async compute", adapter.queues.compute.describe().into());
    row(
        "binding range",
        format!("{} MiB", limits.binding_range >> 20),
    );
    let workgroup = format!(
        "{} threads, {} KiB shared, subgroups of {}",
        limits.group_threads,
        limits.shared_memory >> 10,
        limits.subgroup_size
    );
    row("workgroup", workgroup);
    row("workgroups an axis", limits.groups_per_axis.to_string());
    row("push constants", format!("{} bytes", limits.push_constants));
    row(
        "largest picture",
        format!("{} pixels a side", limits.image_size),
    );
    row("64-bit atomics", yes(limits.atomics_64).into());
    let timestamps = format!(
        "{} bits of {} ns; calibrated: {}",
        limits.timestamp_bits,
        limits.timestamp_period_ns,
        yes(limits.calibrated_timestamps)
    );
    row("timestamps", timestamps);
    text
}
