use glam::{DVec2, UVec2, Vec4};

use super::*;
use crate::engine::FrameWriter;
use crate::gpu::{Buffer, Module, Purpose, QueueId};
use crate::render::Framing;
use crate::scene::params::{Look, ModelKind};

pub(super) const SIZE: UVec2 = UVec2::new(160, 90);
const READ_LIGHT: &str = "var image: texture_2d<f32>; var<storage, read_write> light: array<vec4f>;
    @compute @workgroup_size(8, 8) fn read_light(thread: Thread) {
        let size = textureDimensions(image);
        if all(thread.global.xy < size) { light[thread.global.y * size.x + thread.global.x] = textureLoad(image, thread.global.xy, 0); }
    }";

impl Engine {
    pub(super) fn picture(&mut self, size: UVec2) -> Vec<[u8; 4]> {
        self.framed_picture(Framing::new(size))
    }

    fn framed_picture(&mut self, framing: Framing) -> Vec<[u8; 4]> {
        self.show_newest();
        self.draw(framing).unwrap();
        self.download_picture()
            .unwrap()
            .wait()
            .unwrap()
            .iter()
            .map(|pixel| pixel.to_le_bytes())
            .collect()
    }

    /// Runs frames as `render` does, and draws the last.
    pub(super) fn picture_after(&mut self, frames: u32) -> Vec<[u8; 4]> {
        for _ in 0..frames {
            self.advance_by(1.0 / 30.0).unwrap();
            self.skip_drawing(Framing::new(SIZE)).unwrap();
        }
        self.picture(SIZE)
    }

    /// The linear light before the bloom, and the bloom's halo.
    pub(super) fn light(&mut self, size: UVec2) -> [Vec<Vec4>; 2] {
        self.picture(size);
        let kernel = Module::new(&self.gpu, 64, READ_LIGHT)
            .unwrap()
            .kernel("read_light")
            .unwrap();
        let pyramid = self.renderer.light();
        [pyramid.full_size(), &pyramid.halo].map(|image| {
            let light = Buffer::new(
                &self.gpu,
                "light",
                Purpose::Other,
                image.size().element_product() as usize,
            )
            .unwrap();
            let op = kernel
                .bind(&[&("image", image), &("light", &light)])
                .over_pixels(image.size(), &());
            self.gpu
                .read(
                    &light,
                    self.gpu.submit(QueueId::Graphics, &[op], &[]).unwrap(),
                )
                .unwrap()
        })
    }
}

fn mean_red(light: &[Vec4]) -> f64 {
    mean(light.iter().map(|pixel| f64::from(pixel.x)))
}

const WHITE_DISC: &str = "camera.pitch = 90\nemitter = [{ kind = 'disc', radius = 0.7, color = '#ffffff', spin = 1 }]\nlook.bloom_radius = 0";

/// What any white particles of the default scale give, as the mean over a 16:9 picture from 4 m away.
fn expected_energy() -> f64 {
    1.5 * (0.5 / 20f64.to_radians().tan() / 4.0).powi(2) * 9.0 / 16.0
}

#[test]
fn the_light_is_the_same_at_any_count_size_and_look() {
    let gpu = testing::gpu();
    let mut engine = start(
        &gpu,
        &scene(&format!("particles.count = 100\n{WHITE_DISC}")),
    );
    let cases = [
        (100, 1, "size=0"),
        (5000, 4, "size=0"),
        (1_000_000, 1, "size=0"),
        (5000, 2, "size=0.1"),
        (5000, 1, "streak=0.3"),
        (5000, 2, "aperture=1"),
        (99_000, 1, "size=0.05"),
    ];
    for (count, scale, look) in cases {
        engine.edit(&[&format!("particles.count={count}"), &format!("look.{look}")]);
        engine.advance_steps(1).unwrap();
        for light in engine.light(UVec2::new(192, 108) * scale) {
            assert!(
                (mean_red(&light) / expected_energy() - 1.0).abs() < 0.02,
                "{count}, {scale}, {look}: {} against {}",
                mean_red(&light),
                expected_energy()
            );
        }
    }
}

#[test]
fn a_crowded_pixel_never_wraps_and_both_films_agree() {
    let text = "particles.count = 300000\nemitter = [{ kind = 'point', color = '#ffffff' }]";
    let [wide, narrow] = testing::both_gpus().map(|gpu| {
        let mut engine = start(&gpu, &scene(text));
        // This frame's carries must not reach the next.
        engine.picture(SIZE);
        let [light, _] = engine.light(SIZE);
        light
    });
    assert!(
        wide == narrow
            && wide
                .iter()
                .all(|pixel| pixel.x == pixel.y && pixel.y == pixel.z)
    );
    assert!((mean_red(&wide) / expected_energy() - 1.0).abs() < 0.02);
}

#[test]
fn the_halo_of_a_point_is_round_and_centred_on_it_at_an_odd_size() {
    const ODD_SIZE: UVec2 = UVec2::new(701, 699);
    let gpu = testing::gpu();
    let text = "camera.pitch = 0\nlook.bloom_radius = 0";
    let mut engine = start_from(&gpu, text, &[body([0.11, -0.07, 0.0], [0.0; 3])]);
    let [light, halo] = engine.light(ODD_SIZE);
    // The mean and the variance of the light's place, in the picture's pixels.
    let moments = |image: &[Vec4], ratio: u32| {
        let width = ODD_SIZE.x.div_ceil(ratio);
        let mut sums = [DVec2::ZERO; 3];
        for (index, pixel) in (0..).zip(image) {
            let texel = UVec2::new(index % width, index / width);
            let place = (texel.as_dvec2() + 0.5) * f64::from(ratio);
            let weight = f64::from(pixel.x);
            sums[0] += weight;
            sums[1] += weight * place;
            sums[2] += weight * place * place;
        }
        let centre = sums[1] / sums[0];
        (centre, sums[2] / sums[0] - centre * centre)
    };
    let (point, _) = moments(&light, 1);
    let (centre, variance) = moments(&halo, 4);
    assert!(centre.distance(point) < 1.0, "{centre} against {point}");
    assert!((variance.x / variance.y - 1.0).abs() < 0.05, "{variance}");
}

#[test]
fn a_slow_particle_glides_between_pixels_and_between_steps() {
    let gpu = testing::gpu();
    let mut engine = start_from(
        &gpu,
        "time.dt = 1\ncamera.pitch = 0",
        &[body([0.0; 3], [0.05, 0.0, 0.0])],
    );
    for frame in 1..=12 {
        engine.advance_to(f64::from(frame) / 8.0).unwrap();
        let [light, _] = engine.light(SIZE);
        let centre = mean(
            light
                .iter()
                .zip(0..)
                .map(|(pixel, index)| f64::from(pixel.x) * (f64::from(index % SIZE.x) + 0.5)),
        ) / mean_red(&light);
        let expected = 80.0 + 0.05 * f64::from(frame) / 8.0 * 45.0 / 20f64.to_radians().tan() / 4.0;
        assert!(
            (centre - expected).abs() < 0.01,
            "{centre} against {expected}"
        );
    }
}

#[test]
fn two_pictures_while_paused_are_identical() {
    let gpu = testing::gpu();
    let settings = [
        "look.trail=0.5",
        "look.color=speed",
        "look.auto_exposure=true",
    ]
    .map(String::from);
    let mut engine = start(
        &gpu,
        &small("nebula", 1000).with_settings(&settings).unwrap(),
    );
    let first = engine.picture_after(10);
    engine.advance_live(0.0).unwrap();
    assert!(first == engine.picture(SIZE));
}

#[test]
fn trails_follow_the_world_not_the_screen_and_leave_nothing_behind() {
    let text = "particles.count = 50\nlook = { trail = 4, background = '#808080' }\nemitter = [{ speed = 1, spread = 180, mode = 'burst', interval = 100, lifetime = 1 }]";
    let gpu = testing::gpu();
    let (mut still, mut moving) = (start(&gpu, &scene(text)), start(&gpu, &scene(text)));
    moving.edit(&["camera.yaw=90"]);
    assert!(still.picture_after(15) != moving.picture_after(15));
    moving.edit(&["camera.yaw=0"]);
    assert!(still.picture(SIZE) == moving.picture(SIZE));
    assert!(
        still
            .picture_after(30)
            .iter()
            .all(|pixel| *pixel == [128, 128, 128, 255])
    );
}

#[test]
fn a_collider_hides_what_is_behind_it() {
    let gpu = testing::gpu();
    let picture = |z: f64| {
        start_from(
            &gpu,
            "camera.pitch = 0\ncollider = [{ kind = 'sphere' }]",
            &[body([0.0, 0.0, z], [0.0; 3])],
        )
        .picture(SIZE)
    };
    assert!(picture(-1.0) == picture(9.0) && picture(1.0) != picture(9.0));
}

#[test]
fn a_collider_hides_the_far_edges_of_the_box_in_the_basic_light() {
    let gpu = testing::gpu();
    // From this side, the box's near and far upright edges would both cross the middle of the
    // picture. The camera is inside the box, so only the far one does.
    let middle_row = |far_x: f64, radius: f64| {
        let text = format!(
            "light.mode = 'off'\nlook.bloom = 0\ncamera = {{ pitch = 0, yaw = 45, distance = 3 }}\n\
             bounds = {{ kind = 'box', min = [{far_x}, -4, -4], max = [4, 4, 4] }}\n\
             collider = [{{ kind = 'sphere', radius = {radius} }}]"
        );
        let picture = start_from(&gpu, &text, &[body([3.9; 3], [0.0; 3])]).picture(SIZE);
        let middle = (SIZE.y / 2 * SIZE.x + SIZE.x / 2) as usize;
        picture[middle - 3..middle + 3].to_vec()
    };
    assert_ne!(middle_row(-4.0, 1e-4), middle_row(-8.0, 1e-4));
    assert_eq!(middle_row(-4.0, 0.5), middle_row(-8.0, 0.5));
}

#[test]
fn a_plane_in_the_floor_of_the_box_does_not_z_fight_in_the_basic_light() {
    let gpu = testing::gpu();
    let picture = |height: f64| {
        let text = format!(
            "light.mode = 'off'\ncamera = {{ pitch = 60, yaw = 20, distance = 2 }}\n\
             bounds = {{ kind = 'box', min = [-9, {height}, -9], max = [9, 9, 9] }}\n\
             collider = [{{ kind = 'plane', color = '#c04020' }}]"
        );
        start_from(&gpu, &text, &[body([8.0; 3], [0.0; 3])]).picture(SIZE)
    };
    for (level, above) in picture(0.0).into_iter().zip(picture(-0.01)) {
        assert!(
            level[0].abs_diff(above[0]) <= 2,
            "{level:?} against {above:?}"
        );
    }
}

/// The shares of the pixels that differ from the corner's, and that are all but white.
fn coverage(picture: &[[u8; 4]]) -> (f64, f64) {
    let differs =
        |pixel: &[u8; 4]| (0..3).any(|channel| pixel[channel].abs_diff(picture[0][channel]) > 24);
    (
        mean(picture.iter().map(|pixel| differs(pixel).into())),
        mean(
            picture
                .iter()
                .map(|pixel| pixel.iter().all(|channel| *channel > 240).into()),
        ),
    )
}

#[test]
fn the_camera_inside_the_cloud_at_the_largest_size_is_no_white_out() {
    let gpu = testing::gpu();
    for style in ["glow", "spheres"] {
        let text = format!(
            "particles.count = 5000\ncamera.distance = 0.2\nlook = {{ size = 0.2, style = '{style}' }}"
        );
        let picture = start(&gpu, &scene(&text)).picture(SIZE);
        assert!(
            coverage(&picture).1 < 0.01 && mean(picture.iter().map(|pixel| pixel[0].into())) > 30.0,
            "{style}"
        );
    }
}

#[test]
fn automatic_exposure_finds_the_same_picture_in_any_light() {
    let gpu = testing::gpu();
    let brightness = |scale: f64| {
        let text = format!(
            "particles.count = 50000\n{WHITE_DISC}\nlook.auto_exposure = true\nlook.scale = {scale}"
        );
        f64::from(start(&gpu, &scene(&text)).picture(SIZE)[45 * 160 + 80][0])
    };
    assert!(
        (brightness(0.1) - brightness(10.0)).abs() < 10.0
            && (120.0..220.0).contains(&brightness(1.0))
    );
}

#[test]
fn every_preset_draws_a_picture_that_is_neither_empty_nor_washed_out() {
    let gpu = testing::gpu();
    // One engine keeps its drawing's kernels from preset to preset.
    let mut engine = start(&gpu, &scene("particles.count = 1"));
    for name in presets::names() {
        let mut scene = small(name, 1000);
        // Grains take thousands of steps a second, and need no time to come into view.
        let mut models = scene
            .systems
            .iter()
            .map(|system| ModelKind::of(&system.model));
        let has_grains = models.any(|model| model == ModelKind::Grains);
        let warmup = presets::scene(name).unwrap().time.get(Time::WARMUP);
        let longest = if has_grains { 0.0 } else { 1.5 };
        scene.time.set(Time::WARMUP, warmup.min(longest));
        engine.request(&scene, Some(Start::Emitters));
        engine.apply_changes(true).unwrap();
        engine.finish_warmup().unwrap();
        // Only a trail needs the frames before, and automatic exposure draws each of them whole.
        let mut looks = (0..scene.systems.len()).map(|system| scene.look_of(system));
        let picture = if looks.any(|look| look.get(Look::TRAIL) > 0.0) {
            engine.picture_after(6)
        } else {
            engine.advance_by(0.2).unwrap();
            engine.picture(SIZE)
        };
        let (covered, white) = coverage(&picture);
        assert!(
            covered > 0.02 && white < 0.05,
            "{name} covers {covered}, and {white} is white"
        );
    }
}

/// `UPDATE_EXPECTED=1` rewrites the pictures in `tests/looks`.
#[test]
fn each_look_matches_its_picture_on_any_device() {
    let looks = [
        ("points", ""),
        ("soft", "size = 0.04, growth = 3, color = 'age'"),
        ("streaks", "streak = 0.3, color = 'direction'"),
        (
            "trails",
            "trail = 0.6, color = 'species', palette = 'turbo'",
        ),
        (
            "defocus",
            "aperture = 3, focus = 0.8, color = 'density', palette = 'gradient'",
        ),
        ("spheres", "style = 'spheres', size = 0.08, color = 'speed'"),
        ("darts", "style = 'darts', size = 0.16"),
        ("liquid", "style = 'liquid', size = 0.2"),
    ];
    let stage = "particles.count = 400\nbounds = { kind = 'box', min = [-2, -1, -1], max = [2, 1, 1] }\n\
                 collider = [{ kind = 'torus', position = [1.2, 0, 0], rotation = [70, 0, 0] }]\n\
                 emitter = [{ radius = 0.6, position = [-0.6, 0, 0], spin = 1.5, lifetime = 3, color = '#50a0ff' }]";
    for gpu in testing::both_gpus() {
        let mut engine = start(&gpu, &scene(stage));
        for (name, look) in looks {
            let scene = scene(&format!("{stage}\nlook = {{ {look} }}"));
            engine.request(&scene, Some(Start::Emitters));
            engine.apply_changes(true).unwrap();
            assert_looks_like(name, &engine.picture_after(15), 0.5);
        }
    }
}

const TRANSPARENT: Framing = Framing {
    is_transparent: true,
    ..Framing::new(SIZE)
};

#[test]
fn a_transparent_picture_over_black_is_the_opaque_one_and_covers_only_what_is_there() {
    let text = "camera.pitch = 0
        look = { background = '#ff8000', bloom = 0.1, bloom_radius = 0, bounds = false }
        light = { mode = 'off', sky = 'day' }
        bounds = { kind = 'box', min = [-2.5, -1.5, -1], max = [2.5, 1.5, 1] }
        collider = [{ kind = 'box', size = [0.5, 0.5, 0.5], position = [0, -0.8, 0], rotation = [0, 0, 10], color = '#000000' }]
        [[system]]
        particles.count = 200
        look = { style = 'glow', size = 0.05, scale = 0.3 }
        emitter = [{ radius = 0.3, position = [-1.5, 0, 0] }]
        [[system]]
        particles.count = 200
        look = { style = 'liquid', size = 0.2, murk = 0.1 }
        emitter = [{ radius = 0.5, position = [1.5, 0, 0] }]
        [[system]]
        particles.count = 200
        look = { style = 'smoke', scale = 0.2, opacity = 0.7 }
        emitter = [{ radius = 0.2, position = [0, 0.7, 0] }]";
    let gpu = testing::gpu();
    let mut engine = start(&gpu, &scene(text));
    for (mode, liquid_alphas) in [("off", 100..=240), ("on", 255..=255)] {
        engine.edit(&[
            &format!("light.mode={mode}"),
            "look.background=#ff8000",
            "light.show_sky=true",
        ]);
        let clear = engine.framed_picture(TRANSPARENT);
        engine.edit(&["look.background=#000000", "light.show_sky=false"]);
        for (clear, opaque) in clear.iter().zip(engine.picture(SIZE)) {
            let over_black =
                clear.map(|code| (f64::from(code) * f64::from(clear[3]) / 255.0).round() as u8);
            assert_eq!(over_black[..3], opaque[..3], "{mode}");
        }
        let alpha = |x: usize, y: usize| clear[y * SIZE.x as usize + x][3];
        assert_eq!(
            [alpha(0, 0), alpha(159, 89), alpha(80, 70)],
            [0, 0, 255],
            "{mode}"
        );
        for (x, y, expected) in [
            (34, 45, 30..=240),
            (80, 23, 30..=240),
            (126, 45, liquid_alphas),
        ] {
            assert!(
                expected.contains(&alpha(x, y)),
                "{mode}: {} at {x}, {y}",
                alpha(x, y)
            );
        }
        // The black box's top edge, which no light shows.
        let edge = (74..86).flat_map(|x| (58..66).map(move |y| (x, y)));
        let partial = edge.filter(|(x, y)| (40..215).contains(&alpha(*x, *y)));
        assert!(partial.count() >= 4, "{mode}");
    }
}

#[test]
fn a_writer_keeps_alpha_in_a_png_refuses_it_in_a_video_and_saves_nothing_without_frames() {
    let gpu = testing::gpu();
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("scene.toml");
    std::fs::write(&source, "particles.count = 100").unwrap();
    let loaded = LoadedScene::file(&source).unwrap();
    let writer =
        |name, framing| FrameWriter::new(&folder.path().join(name), framing, 30.0, &loaded);
    for name in ["a.mp4", "a.webm", "a.gif"] {
        let refusal = writer(name, TRANSPARENT).err().unwrap().to_string();
        assert!(refusal.contains(&format!("{name} cannot be transparent")));
    }
    for name in ["a.mp4", "a.png", "%03d.png"] {
        let error = writer(name, Framing::new(SIZE))
            .unwrap()
            .finish()
            .unwrap_err();
        assert!(error.to_string().contains("no frames"), "{error}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);

    let mut engine = start(&gpu, &loaded.scene);
    let expected = engine.framed_picture(TRANSPARENT);
    let swapped = Framing {
        blue_first: true,
        ..TRANSPARENT
    };
    engine.draw(swapped).unwrap();
    let mut writer = writer("a.png", swapped).unwrap();
    writer.write(engine.download_picture().unwrap()).unwrap();
    writer.finish().unwrap();
    let written = image::open(folder.path().join("a.png")).unwrap();
    assert!(written.as_bytes() == expected.as_flattened());
}

/// `tolerance` is the mean difference, in codes, from the picture of that name in `tests/looks`.
#[track_caller]
pub(super) fn assert_looks_like(name: &str, picture: &[[u8; 4]], tolerance: f64) {
    let path =
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/looks/{name}.png"));
    if testing::is_updating() {
        let pixels = bytemuck::cast_slice(picture);
        formats::scene_png::write(&path, SIZE, Default::default(), pixels, &Default::default())
            .unwrap();
    }
    let expected = image::open(&path).unwrap().into_rgba8();
    let codes = picture.as_flattened().iter().zip(expected.iter());
    let error = mean(codes.map(|(a, b)| f64::from(a.abs_diff(*b))));
    assert!(
        error < tolerance,
        "{name} differs by {error} codes on average"
    );
}
