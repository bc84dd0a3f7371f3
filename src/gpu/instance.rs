//! The Vulkan instance and the validation layer.

use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail};
use ash::{ext, khr, vk};
use raw_window_handle::RawDisplayHandle;

use super::loader::{self, INSTALL_A_DRIVER};
use crate::console;

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

static VALIDATION_MESSAGES: AtomicUsize = AtomicUsize::new(0);

/// How many warnings and errors the validation layer has printed in this process.
pub fn validation_messages() -> usize {
    VALIDATION_MESSAGES.load(Ordering::Relaxed)
}

pub struct Instance {
    pub(super) raw: ash::Instance,
    pub(super) has_debug_utils: bool,
    /// From before the loader was opened.
    pub(super) started_at: Instant,
    messenger: vk::DebugUtilsMessengerEXT,
    pub(super) entry: ash::Entry,
}

impl Instance {
    /// With a `display`, the instance can make surfaces on it.
    pub fn new(validate: bool, display: Option<RawDisplayHandle>) -> Result<Self> {
        let started_at = Instant::now();
        let entry = loader::load()?;
        let offered = extensions(&entry, None)?;
        let mut enabled: Vec<*const c_char> = Vec::new();
        let mut enable = |offered: &[vk::ExtensionProperties], name: &'static CStr| {
            let found = has_extension(offered, name);
            if found {
                enabled.push(name.as_ptr());
            }
            found
        };
        let has_debug_utils = enable(&offered, ext::debug_utils::NAME);
        let mut flags = vk::InstanceCreateFlags::empty();
        if enable(&offered, khr::portability_enumeration::NAME) {
            flags |= vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
        }

        let application = vk::ApplicationInfo::default()
            .application_name(c"motefield")
            .api_version(vk::API_VERSION_1_3);
        let mut info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .flags(flags);
        let layers = [VALIDATION_LAYER.as_ptr()];
        let settings =
            [c"validate_sync", c"syncval_shader_accesses_heuristic"].map(enabled_setting);
        let mut settings = vk::LayerSettingsCreateInfoEXT::default().settings(&settings);
        let mut features = vk::ValidationFeaturesEXT::default().enabled_validation_features(&[
            vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION,
        ]);
        if validate {
            let Ok(from_layer) = extensions(&entry, Some(VALIDATION_LAYER)) else {
                bail!(
                    "--validate needs the Khronos validation layer; install the Vulkan SDK (on Debian or Ubuntu: \
                     `sudo apt install vulkan-validationlayers`)"
                );
            };
            info = info.enabled_layer_names(&layers);
            // Layers from 1.3.272 on take settings; older ones take features. The layer reads its
            // settings without their extension being enabled, which an older loader would refuse.
            if has_extension(&from_layer, ext::layer_settings::NAME) {
                info = info.push_next(&mut settings);
            } else if enable(&from_layer, ext::validation_features::NAME) {
                info = info.push_next(&mut features);
            }
        }
        if let Some(display) = display {
            let required = ash_window::enumerate_required_extensions(display)
                .context("unsupported window system")?;
            enabled.extend(required);
        }

        let info = info.enabled_extension_names(&enabled);
        // SAFETY: everything that `info` points to lives until the call returns.
        let created = unsafe { entry.create_instance(&info, None) };
        let raw = created.map_err(|error| {
            anyhow!("no usable Vulkan driver was found ({error:?}); {INSTALL_A_DRIVER}")
        })?;
        let mut instance = Self {
            raw,
            has_debug_utils,
            started_at,
            messenger: Default::default(),
            entry,
        };
        if validate {
            instance.create_messenger()?;
        }
        Ok(instance)
    }

    fn create_messenger(&mut self) -> Result<()> {
        use vk::{
            DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Type,
        };
        anyhow::ensure!(
            self.has_debug_utils,
            "--validate needs VK_EXT_debug_utils; update the Vulkan loader"
        );
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Type::VALIDATION | Type::PERFORMANCE)
            .pfn_user_callback(Some(print_message));
        // SAFETY: the extension is enabled, and the callback is a plain function.
        self.messenger = unsafe { self.debug_utils().create_debug_utils_messenger(&info, None) }?;
        Ok(())
    }

    fn debug_utils(&self) -> ext::debug_utils::Instance {
        ext::debug_utils::Instance::new(&self.entry, &self.raw)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: devices and surfaces own the instance through their `Gpu`, so they are gone.
        unsafe {
            if self.messenger != vk::DebugUtilsMessengerEXT::null() {
                self.debug_utils()
                    .destroy_debug_utils_messenger(self.messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}

fn enabled_setting(setting: &'static CStr) -> vk::LayerSettingEXT<'static> {
    static TRUE: vk::Bool32 = vk::TRUE;
    let setting_info = vk::LayerSettingEXT {
        value_count: 1,
        p_values: (&raw const TRUE).cast(),
        ..Default::default()
    };
    setting_info
        .layer_name(VALIDATION_LAYER)
        .setting_name(setting)
        .ty(vk::LayerSettingTypeEXT::BOOL32)
}

fn extensions(entry: &ash::Entry, layer: Option<&CStr>) -> Result<Vec<vk::ExtensionProperties>> {
    // SAFETY: a query with no preconditions.
    unsafe { entry.enumerate_instance_extension_properties(layer) }
        .context("cannot list the Vulkan extensions")
}

pub(super) fn has_extension(offered: &[vk::ExtensionProperties], name: &CStr) -> bool {
    offered
        .iter()
        .any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

unsafe extern "system" fn print_message(
    _severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _type: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    _user: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid callback data.
    let data = unsafe { &*data };
    // SAFETY: the layer's strings end in NUL.
    let id = unsafe { data.message_id_name_as_c_str() };
    // SAFETY: the layer's strings end in NUL.
    let message = unsafe { data.message_as_c_str() };
    // A loader older than the layer draws this by probing for functions that it does not know.
    // It is not about our calls.
    if id == Some(c"WARNING-vkGetDeviceProcAddr-device") {
        return vk::FALSE;
    }
    VALIDATION_MESSAGES.fetch_add(1, Ordering::Relaxed);
    console::message!(
        "validation: {} {}",
        id.unwrap_or_default().to_string_lossy(),
        message.unwrap_or_default().to_string_lossy()
    );
    vk::FALSE
}
