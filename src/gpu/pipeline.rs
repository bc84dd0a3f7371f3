//! A compute pipeline with its layouts, checked against the device's limits.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Result, ensure};
use ash::vk;

use super::adapter::Limits;
use super::bindings::MAX_UNIFORM_BUFFERS;
use super::context::Gpu;
use super::descriptors::create_template;
use super::shader::{Binding, Compiled};

pub(super) struct Pipeline {
    pub gpu: Arc<Gpu>,
    pub name: &'static str,
    pub raw: vk::Pipeline,
    pub layout: vk::PipelineLayout,
    set_layout: vk::DescriptorSetLayout,
    pub template: vk::DescriptorUpdateTemplate,
    pub bindings: Vec<Binding>,
    pub workgroup: [u32; 3],
}

fn check_limits(compiled: &Compiled, constant_bytes: u32, limits: &Limits) -> Result<()> {
    let count = |ty| {
        compiled
            .bindings
            .iter()
            .filter(|binding| binding.ty == ty)
            .count()
    };
    ensure!(
        count(vk::DescriptorType::STORAGE_BUFFER) as u32 <= limits.storage_buffers,
        "it binds more buffers than the device allows"
    );
    ensure!(
        count(vk::DescriptorType::UNIFORM_BUFFER) <= MAX_UNIFORM_BUFFERS,
        "it binds too many uniform buffers"
    );
    ensure!(
        compiled.workgroup.iter().product::<u32>() <= limits.group_threads,
        "its workgroup is too large"
    );
    ensure!(
        compiled.shared_bytes <= limits.shared_memory,
        "it takes {} bytes of shared memory, which is more than the device has",
        compiled.shared_bytes
    );
    // `REQUIRE_FULL_SUBGROUPS` is valid only for a workgroup whose rows are whole subgroups.
    let [width, ..] = compiled.workgroup;
    ensure!(
        !compiled.uses_subgroups || width.is_multiple_of(limits.max_subgroup_size),
        "its workgroup is {width} threads wide, which this device's subgroups of {} do not fill",
        limits.max_subgroup_size
    );
    ensure!(
        constant_bytes <= limits.push_constants,
        "its push constants are too large"
    );
    Ok(())
}

impl Pipeline {
    pub fn new(
        gpu: &Arc<Gpu>,
        name: &'static str,
        compiled: Compiled,
        constant_bytes: u32,
    ) -> Result<Self> {
        check_limits(&compiled, constant_bytes, &gpu.adapter.limits)?;
        gpu.faults().check_allocation()?;

        let compute = vk::ShaderStageFlags::COMPUTE;
        let slots: Vec<_> = (0..)
            .zip(&compiled.bindings)
            .map(|(number, binding)| {
                let slot = vk::DescriptorSetLayoutBinding::default()
                    .binding(number)
                    .descriptor_type(binding.ty);
                slot.descriptor_count(1).stage_flags(compute)
            })
            .collect();
        let ranges = [vk::PushConstantRange::default()
            .stage_flags(compute)
            .size(constant_bytes)];
        let ranges = if constant_bytes > 0 { &ranges[..] } else { &[] };
        let mut flags = vk::PipelineShaderStageCreateFlags::empty();
        if compiled.uses_subgroups {
            flags |= vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
        }
        let entry = std::ffi::CString::new(name)?;
        let mut pipeline = Self {
            gpu: gpu.clone(),
            name,
            raw: Default::default(),
            layout: Default::default(),
            set_layout: Default::default(),
            template: Default::default(),
            bindings: compiled.bindings,
            workgroup: compiled.workgroup,
        };
        let device = &gpu.device;
        // SAFETY: naga validated the module, and the layout is reflected from it.
        // `drop` frees a half-made pipeline.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default()
                .flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR);
            pipeline.set_layout =
                device.create_descriptor_set_layout(&info.bindings(&slots), None)?;
            let sets = [pipeline.set_layout];
            let info = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(&sets)
                .push_constant_ranges(ranges);
            pipeline.layout = device.create_pipeline_layout(&info, None)?;
            pipeline.template = create_template(gpu, &pipeline.bindings, pipeline.layout)?;
            let module = device.create_shader_module(
                &vk::ShaderModuleCreateInfo::default().code(&compiled.spirv),
                None,
            )?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .flags(flags)
                .stage(compute)
                .module(module)
                .name(&entry);
            let info = vk::ComputePipelineCreateInfo::default()
                .stage(stage)
                .layout(pipeline.layout);
            let made =
                device.create_compute_pipelines(gpu.pipeline_cache.for_one_more(), &[info], None);
            device.destroy_shader_module(module, None);
            pipeline.raw = made.map_err(|(_, error)| error)?[0];
        }
        gpu.device.name(pipeline.raw, name);
        gpu.pipelines_built.fetch_add(1, Ordering::Relaxed);
        Ok(pipeline)
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        let raw = self.raw;
        let layout = self.layout;
        let set_layout = self.set_layout;
        let template = self.template;
        // SAFETY: `retire` waits for all work that could use the pipeline.
        self.gpu.retire(move |gpu| unsafe {
            gpu.device.destroy_pipeline(raw, None);
            gpu.device
                .destroy_descriptor_update_template(template, None);
            gpu.device.destroy_pipeline_layout(layout, None);
            gpu.device.destroy_descriptor_set_layout(set_layout, None);
        });
    }
}
