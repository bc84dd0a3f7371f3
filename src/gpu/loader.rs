//! Finds the Vulkan loader, and says how to install it.

use std::ffi::OsStr;

use anyhow::{Context, Result};

pub(super) const INSTALL_A_DRIVER: &str = "install your GPU's Vulkan driver (on Debian or Ubuntu: \
     `sudo apt install libvulkan1 mesa-vulkan-drivers`, which includes a software one; on macOS: \
     `brew install vulkan-loader molten-vk`; on Windows it comes with the graphics driver)";

/// The libraries to try, in order, on a system that [`std::env::consts::OS`] names.
/// A bare name is looked for on the system's own search path.
fn candidates(os: &str) -> &'static [&'static str] {
    match os {
        "windows" => &["vulkan-1.dll"],
        // That path holds neither Homebrew's folder on Apple silicon, nor the one that Homebrew on
        // Intel shares with the Vulkan SDK.
        "macos" => &[
            "libvulkan.dylib",
            "/opt/homebrew/lib/libvulkan.dylib",
            "/usr/local/lib/libvulkan.dylib",
        ],
        _ => &["libvulkan.so.1"],
    }
}

/// The result must outlive every instance that is made from it.
pub(super) fn load() -> Result<ash::Entry> {
    load_first(candidates(std::env::consts::OS))
}

/// Passes over a library that is missing or will not load, such as one for another architecture.
fn load_first(libraries: &[impl AsRef<OsStr>]) -> Result<ash::Entry> {
    // SAFETY: the loader's initialisers have no preconditions, and `Instance` keeps the library
    // open for as long as it uses it.
    let open = |library| unsafe { ash::Entry::load_from(library) }.ok();
    libraries
        .iter()
        .find_map(open)
        .with_context(|| format!("the Vulkan loader was not found; {INSTALL_A_DRIVER}"))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::path::{Path, PathBuf};

    use super::*;

    /// The file that this system's own search finds.
    fn installed_loader() -> PathBuf {
        let _mapped = load().unwrap();
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        let mut paths = maps.split_whitespace();
        paths
            .find(|path| path.contains("/libvulkan.so"))
            .unwrap()
            .into()
    }

    /// Searches as macOS would, with `root` in place of `/`.
    fn load_as_macos(root: &Path) -> Result<ash::Entry> {
        let under_root = |library: &&str| root.join(library.trim_start_matches('/'));
        let libraries: Vec<_> = candidates("macos").iter().map(under_root).collect();
        load_first(&libraries)
    }

    #[test]
    fn on_macos_the_loader_is_found_in_either_of_homebrews_folders() {
        for folder in ["opt/homebrew/lib", "usr/local/lib"] {
            let root = tempfile::tempdir().unwrap();
            let root = root.path();
            std::fs::write(root.join("libvulkan.dylib"), "not a library").unwrap();
            let error = load_as_macos(root).err().unwrap().to_string();
            assert!(
                error.contains("brew install vulkan-loader molten-vk"),
                "{error}"
            );

            let folder = root.join(folder);
            std::fs::create_dir_all(&folder).unwrap();
            std::os::unix::fs::symlink(installed_loader(), folder.join("libvulkan.dylib")).unwrap();
            load_as_macos(root).unwrap();
        }
    }
}
