//! What the unit tests share.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::gpu::{self, FaultInjection, Gpu, Options};

/// A device under validation. The test that holds it fails if the layer has said anything.
pub struct Validated(pub Arc<Gpu>);

impl std::ops::Deref for Validated {
    type Target = Arc<Gpu>;
    fn deref(&self) -> &Arc<Gpu> {
        &self.0
    }
}

impl Drop for Validated {
    fn drop(&mut self) {
        assert!(
            std::thread::panicking() || gpu::validation_messages() == 0,
            "the validation layer printed messages"
        );
    }
}

/// Opens a device once no other test of this process has one.
///
/// Older validation layers, such as Debian 12's 1.3.239, keep all devices in one table without a
/// lock. Opening or closing a device there can crash a call on another. `scripts/test` gets its
/// parallelism from several processes instead.
pub fn open_gpu(options: &Options) -> anyhow::Result<Arc<Gpu>> {
    static DEVICES: Mutex<()> = Mutex::new(());
    thread_local! {
        /// Held until the test's thread ends, and so until all its devices are closed.
        static TURN: MutexGuard<'static, ()> = DEVICES.lock().unwrap_or_else(PoisonError::into_inner);
    }
    TURN.with(|_| Gpu::headless(options))
}

pub fn gpu_with(minimal: bool, faults: &str) -> Validated {
    let options = Options {
        device: None,
        validate: true,
        minimal,
        faults: Arc::new(FaultInjection::parse(faults).unwrap()),
    };
    Validated(open_gpu(&options).expect(
        "the tests need a Vulkan driver and the validation layer; scripts/test installs them",
    ))
}

pub fn gpu() -> Validated {
    gpu_with(false, "")
}

/// As it is, and as the weakest supported device with every long dispatch folded.
pub fn both_gpus() -> [Validated; 2] {
    [gpu(), gpu_with(true, "groups-per-axis=97")]
}

/// Checks a property on the same cases in every run.
pub fn property<S: Strategy>(cases: u32, strategy: S, check: impl Fn(S::Value)) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 32,
        ..Default::default()
    };
    let run = |value| {
        check(value);
        Ok(())
    };
    TestRunner::new(config).run(&strategy, run).unwrap();
}

pub fn numbers(seed: u64) -> impl Iterator<Item = u32> {
    (0u64..)
        .map(move |index| xxhash_rust::xxh3::xxh3_64_with_seed(&index.to_le_bytes(), seed) as u32)
}

/// A test's size or seed, which an environment variable can replace.
pub fn setting(variable: &str, usual: usize) -> usize {
    std::env::var(variable).map_or(usual, |text| text.parse().expect(variable))
}

/// A monkey's choices. They are the same in every run with the same `MONKEY_SEED`.
pub struct Dice(Box<dyn Iterator<Item = u32>>);

impl Dice {
    pub fn new(seed: u64) -> Self {
        let run = setting("MONKEY_SEED", 0) as u64;
        Self(Box::new(numbers(seed + (run << 32))))
    }

    /// A number below `count`.
    pub fn pick(&mut self, count: usize) -> usize {
        self.0.next().unwrap() as usize % count
    }

    pub fn choose<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.pick(choices.len())]
    }

    /// From 0 to 1.
    pub fn fraction(&mut self) -> f64 {
        self.pick(1000) as f64 / 1000.0
    }
}

/// A closed mesh that is long and thin, so that its distance field is quick to bake.
pub const SPLINTER_OBJ: &str = include_str!("../tests/fixtures/splinter.obj");

/// Points in the cube from -1 to 1, which f32 holds exactly.
pub fn points(seed: u64) -> impl Iterator<Item = glam::DVec3> {
    let mut numbers = numbers(seed).map(|bits| f64::from(bits >> 8) / f64::from(1 << 23) - 1.0);
    std::iter::from_fn(move || {
        Some(glam::DVec3::new(
            numbers.next()?,
            numbers.next()?,
            numbers.next()?,
        ))
    })
}

/// Writes a panorama in the format that the path's extension names. `light_at` takes a pixel's
/// place as parts of the width and the height.
pub fn write_panorama(
    path: &std::path::Path,
    height: u32,
    light_at: impl Fn(glam::Vec2) -> [f32; 3],
) {
    let size = glam::UVec2::new(2 * height, height);
    let pixel = |x, y| {
        image::Rgb(light_at(
            (glam::UVec2::new(x, y).as_vec2() + 0.5) / size.as_vec2(),
        ))
    };
    image::Rgb32FImage::from_fn(size.x, size.y, pixel)
        .save(path)
        .unwrap();
}

/// Whether files that tests compare against are to be rewritten.
pub fn is_updating() -> bool {
    std::env::var_os("UPDATE_EXPECTED").is_some()
}

/// Checks a generated file of the project's, or rewrites it under `UPDATE_EXPECTED`.
#[track_caller]
pub fn assert_file_holds(path: &str, expected: &str) {
    let whole_path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if is_updating() {
        std::fs::write(whole_path, expected).unwrap();
    } else {
        let is_current = std::fs::read_to_string(whole_path).is_ok_and(|text| text == expected);
        assert!(
            is_current,
            "{path} is out of date; run this test with UPDATE_EXPECTED=1"
        );
    }
}
