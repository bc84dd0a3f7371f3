//! A scene's own light against closed forms, and its looks against their pictures.

use std::f64::consts::PI;

use glam::{DVec2, UVec2, Vec4};

use super::pictures::{SIZE, assert_looks_like};
use super::*;
use crate::gpu::Purpose;
use crate::render::{Camera, Framing};

const SQUARE: UVec2 = UVec2::splat(128);
/// A matte white floor at y = 0 that only the sun lights, seen from straight above.
const SUNLIT_FLOOR: &str = "
    camera = { pitch = 90, distance = 12, fov = 24 }
    light = { direction = [1, 1, 0], ambient = 0, softness = 1 }
    [[collider]]
    kind = 'plane'
    color = '#ffffff'
    roughness = 1\n";

/// A picture's linear light, with the camera that took it.
struct Photo {
    light: Vec<Vec4>,
    camera: Camera,
}

impl Photo {
    fn of(engine: &mut Engine) -> Self {
        let [light, _] = engine.light(SQUARE);
        let size = SQUARE.as_dvec2();
        let camera = Camera::new(&engine.world.scene().camera, false, 0.0, size, 0.5 * size);
        Self { light, camera }
    }

    fn pixels(&self) -> impl Iterator<Item = (DVec2, Vec4)> {
        let place = |index: u32| UVec2::new(index % SQUARE.x, index / SQUARE.x).as_dvec2() + 0.5;
        (0..).map(place).zip(self.light.iter().copied())
    }

    /// The pixels that show a ball of this radius.
    fn around(&self, point: impl Into<DVec3>, radius: f64) -> impl Iterator<Item = (DVec2, Vec4)> {
        let point = point.into();
        let centre = self.camera.project(point).unwrap();
        let reach = radius * self.camera.focal / self.camera.depth_of(point);
        self.pixels()
            .filter(move |(place, _)| place.distance(centre) < reach)
    }

    fn mean_around(&self, point: impl Into<DVec3>, radius: f64) -> glam::DVec4 {
        let pixels: Vec<_> = self
            .around(point, radius)
            .map(|(_, light)| light.as_dvec4())
            .collect();
        pixels.iter().sum::<glam::DVec4>() / pixels.len() as f64
    }
}

#[track_caller]
fn assert_within(found: f64, expected: f64, part: f64) {
    assert!(
        (found / expected - 1.0).abs() < part,
        "{found} against {expected}"
    );
}

#[test]
fn a_slab_of_smoke_passes_light_as_beer_and_lambert_say_at_any_count() {
    let slab = "look.style = 'smoke'
        emitter = [{ kind = 'disc', position = [1.1, 2.2, 0], thickness = 0.2 }]";
    let gpu = testing::gpu();
    let mut engine = start(
        &gpu,
        &scene(&format!("particles.count = 10\n{slab}\n{SUNLIT_FLOOR}")),
    );
    engine.edit(&["look.opacity=0"]);
    let unshadowed = Photo::of(&mut engine).mean_around([-1.1, 0.0, 0.0], 0.5).x;
    for count in [10_000, 1_000_000] {
        for optical_depth in [0.5, 2.0] {
            let look = format!("look.opacity={optical_depth}");
            engine.edit(&[
                &format!("particles.count={count}"),
                &look,
                "look.colliders=true",
            ]);
            let shadow = Photo::of(&mut engine).mean_around([-1.1, 0.0, 0.0], 0.5).x;
            // The sun crosses the slab at 45 degrees.
            assert_within(
                shadow / unshadowed,
                (-optical_depth * 2f64.sqrt()).exp(),
                0.05,
            );

            engine.edit(&["look.colliders=false"]);
            let cover = Photo::of(&mut engine).mean_around([1.1, 2.2, 0.0], 0.7).w;
            assert_within(1.0 - cover, (-optical_depth).exp(), 0.05);
        }
    }
}

#[test]
fn every_kind_of_shadow_falls_where_geometry_puts_it() {
    const RADIUS: f64 = 0.4;
    let place = "position = [1.3, 1.8, 0.5]";
    let far_away = "particles.count = 1\nemitter = [{ kind = 'point', position = [0, -9, 0] }]";
    let casters = [
        (
            "a collider",
            format!(
                "{far_away}\n{SUNLIT_FLOOR}[[collider]]\nkind = 'sphere'\n{place}\nradius = {RADIUS}"
            ),
        ),
        (
            "a solid particle",
            format!(
                "particles.count = 1\nemitter = [{{ kind = 'point', {place} }}]
                look = {{ style = 'spheres', size = {RADIUS} }}\n{SUNLIT_FLOOR}"
            ),
        ),
        (
            "smoke",
            format!(
                "particles.count = 20000\nemitter = [{{ radius = {RADIUS}, {place} }}]
                look = {{ style = 'smoke', scale = {RADIUS}, opacity = 3 }}\n{SUNLIT_FLOOR}"
            ),
        ),
    ];
    let expected = DVec3::new(-0.5, 0.0, 0.5);
    let gpu = testing::gpu();
    for (name, text) in casters {
        let mut engine = start(&gpu, &scene(&text));
        engine.edit(&["camera.distance=4", "camera.fov=60", "light.glow=0"]);
        let photo = Photo::of(&mut engine);
        // The floor fades with distance, so the picture's other half says what would be there.
        let mut sums = DVec3::ZERO;
        for (place, light) in photo
            .around(expected, 0.9)
            .filter(|(place, _)| place.y > 64.0)
        {
            let unshadowed = photo.light[(127 - place.y as usize) * 128 + place.x as usize].x;
            sums += f64::from(1.0 - light.x / unshadowed) * place.extend(1.0);
        }
        let pixels_a_metre = photo.camera.focal / 4.0;
        let miss = (sums.truncate() / sums.z).distance(photo.camera.project(expected).unwrap());
        assert!(miss / pixels_a_metre < 0.03, "{name}: {miss} pixels");
        let area = sums.z / pixels_a_metre.powi(2);
        let ellipse = PI * RADIUS * RADIUS * 2f64.sqrt();
        assert!(
            (area / ellipse - 1.0).abs() < 0.15,
            "{name}: {area} against {ellipse}"
        );
    }
}

#[test]
fn the_sunlit_side_of_a_cloud_is_as_bright_however_dense_it_is() {
    let text = "particles.count = 20000\ncamera.pitch = 0\nlight.direction = [0, 0.3, 1]
        look = { style = 'smoke', scale = 0.6, opacity = 5 }
        emitter = [{ radius = 0.6, color = '#ffffff' }]";
    let gpu = testing::gpu();
    let mut engine = start(&gpu, &scene(text));
    let thin = Photo::of(&mut engine).mean_around([0.0; 3], 0.3).x;
    for dense in [
        &["look.opacity=50"][..],
        &["look.opacity=1000", "look.scale=6", "look.size=0.05"],
    ] {
        engine.edit(dense);
        assert_within(
            Photo::of(&mut engine).mean_around([0.0; 3], 0.3).x,
            thin,
            0.35,
        );
    }
}

#[test]
fn a_collider_shades_the_smoke_behind_it() {
    let text = "particles.count = 20000
        camera = { pitch = 90, distance = 5 }
        look = { style = 'smoke', opacity = 1, scale = 1.5 }
        light = { direction = [1, 1, 0], ambient = 0 }
        emitter = [{ kind = 'disc', radius = 1.5, color = '#ffffff' }]
        collider = [{ kind = 'sphere', position = [0.5, 1.2, 0], radius = 0.4 }]";
    let photo = Photo::of(&mut start(&testing::gpu(), &scene(text)));
    let shaded = photo.mean_around([-0.7, 0.0, 0.0], 0.2).x;
    let lit = photo.mean_around([-0.7, 0.0, 0.8], 0.2).x;
    assert!(shaded < 0.1 * lit, "{shaded} against {lit}");
}

#[test]
fn smoke_hides_what_is_behind_it_in_any_order_of_systems() {
    let system = |look: &str, color: &str, height: f64| {
        format!(
            "[[system]]\nparticles.count = 20000\nlook = {{ {look} }}
            emitter = [{{ kind = 'disc', position = [0, {height}, 0], color = '{color}' }}]\n"
        )
    };
    let top = "camera = { pitch = 90, distance = 8, fov = 20 }\nlight = { sun = 0, ambient = 0, glow = 0 }\n";
    let gpu = testing::gpu();
    let light_of = |systems: &[String]| {
        let mut engine = start(&gpu, &scene(&(top.to_owned() + &systems.concat())));
        Photo::of(&mut engine).mean_around([0.0; 3], 0.6)
    };
    let shining = "style = 'smoke', opacity = 1, emission = 1";
    let red_smoke = system(shining, "#ff0000", 0.0);
    let passed = (-1f64).exp();

    let glow = |height| system("style = 'glow'", "#00ff00", height);
    let bare_glow = light_of(&[glow(0.0)]).y;
    assert_within(light_of(&[red_smoke.clone(), glow(1.0)]).y, bare_glow, 0.05);
    assert_within(
        light_of(&[glow(-1.0), red_smoke.clone()]).y,
        bare_glow * passed,
        0.05,
    );

    for (height, is_in_front) in [(1.0, true), (-1.0, false)] {
        let light = light_of(&[red_smoke.clone(), system(shining, "#0000ff", height)]);
        let (front, back) = if is_in_front {
            (light.z, light.x)
        } else {
            (light.x, light.z)
        };
        assert!(front > 2.0 * back, "{light}");
        assert_within(1.0 - light.w, passed * passed, 0.05);
    }
}

#[test]
fn a_glow_lights_the_floor_by_the_inverse_square_law() {
    let lamp = "particles.count = 100\nemitter = [{ kind = 'point', position = [0, 1.5, 0], color = '#ffffff' }]";
    let mut engine = start(&testing::gpu(), &scene(&format!("{lamp}\n{SUNLIT_FLOOR}")));
    engine.edit(&["light.sun=0", "camera.distance=4", "camera.fov=60"]);
    let photo = Photo::of(&mut engine);
    // A white cloud of scale 1 has a radiant intensity of 1.5.
    for x in [0.7, 1.5] {
        let found = photo.mean_around([x, 0.0, 0.0], 0.1);
        let distance = DVec2::new(x, 1.5).length();
        assert_within(found.x / found.w, 1.5 / PI * 1.5 / distance.powi(3), 0.15);
    }
}

/// A still slab of liquid 2 m wide and 0.5 m deep, under a sky that is 1 everywhere.
fn slab_of_liquid(folder: &std::path::Path, more: &str) -> Scene {
    let sky = folder.join("white.exr");
    testing::write_panorama(&sky, 4, |_| [1.0; 3]);
    scene(&format!(
        "particles.count = 16000
        model = {{ kind = 'liquid', spacing = 0.05 }}
        bounds = {{ kind = 'box', min = [-1, 0, -1], max = [1, 1, 1] }}
        emitter = [{{ kind = 'block', position = [0, 0.25, 0], size = [2, 0.5, 2], color = '#80c0ff' }}]
        look = {{ bounds = false, ripples = 0, cloudiness = 0, murk = 1 }}
        light = {{ environment = '{}', sun = 0 }}\n{more}",
        sky.display()
    ))
}

#[test]
fn a_liquid_absorbs_by_its_depth_and_refracts_as_snell_says() {
    let folder = tempfile::tempdir().unwrap();
    let gpu = testing::gpu();
    let marker = "collider = [{ kind = 'sphere', position = [0, 0.06, 0], radius = 0.05, color = '#000000', systems = [] }]";
    let mut engine = start(&gpu, &slab_of_liquid(folder.path(), marker));
    engine.edit(&["camera.pitch=90", "camera.distance=8", "camera.fov=14"]);
    let found = Photo::of(&mut engine).mean_around([0.5, 0.5, 0.5], 0.2);
    // A metre of it at a murk of 1 passes its own colour. Each face reflects 2%.
    for (light, color) in [(found.x, 128.0), (found.y, 192.0)] {
        let passed = (color / 255f64).powf(2.2 * 0.5);
        assert_within(light, 0.02 + 0.98 * 0.98 * passed, 0.05);
    }

    // Paint has its own colour.
    engine.edit(&["look.cloudiness=10", "look.murk=20"]);
    let paint = Photo::of(&mut engine).mean_around([0.5, 0.5, 0.5], 0.2) - 0.02;
    assert_within(paint.x / paint.y, (128.0 / 192f64).powf(2.2), 0.1);

    // The ray that meets the surface at 45 degrees, here, goes on to the marker.
    let depth = 0.5 - 0.06;
    let entry = DVec3::new(0.0, 0.5, depth * (0.5f64.sqrt() / 1.333).asin().tan());
    let target = format!("camera.target=[0, 0.5, {}]", entry.z);
    engine.edit(&["camera.pitch=45", "camera.fov=6", "look.murk=0", &target]);
    let photo = Photo::of(&mut engine);
    let dark = photo.around(entry, 0.25).filter(|(_, light)| light.z < 0.5);
    let sums: DVec3 = dark.map(|(place, _)| place.extend(1.0)).sum();
    let miss = (sums.truncate() / sums.z).distance(photo.camera.centre) * 8.0 / photo.camera.focal;
    // Without refraction it would be 0.12 m.
    assert!(miss < 0.012, "{miss} m");
}

#[test]
fn a_picture_of_the_sky_lights_the_scene_and_a_bad_one_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let sky = folder.path().join("sky.hdr");
    // Red above the horizon, and blue in the half that the default camera faces.
    let light_at = |place: glam::Vec2| {
        [
            f32::from(place.y < 0.5),
            0.0,
            f32::from((place.x - 0.5).abs() < 0.25),
        ]
    };
    testing::write_panorama(&sky, 32, light_at);
    let text = format!(
        "particles.count = 1\nemitter = [{{ kind = 'point' }}]\ncamera.pitch = 0
        light = {{ environment = '{}', sun = 0, glow = 0 }}
        collider = [{{ kind = 'sphere', radius = 1, color = '#ffffff', roughness = 1 }}]",
        sky.display()
    );
    let gpu = testing::gpu();
    let mut engine = start(&gpu, &scene(&text));
    let photo = Photo::of(&mut engine);
    assert_within(photo.mean_around([1.2, 1.2, 0.0], 0.1).z, 1.0, 0.02);
    // A matte surface has the share (1 + cos θ) / 2 of a hemisphere's light.
    for height in [-0.6, 0.0, 0.6f64] {
        let point = [0.0, height, (1.0 - height * height).sqrt()];
        assert_within(photo.mean_around(point, 0.05).x, 0.5 * (1.0 + height), 0.1);
    }
    engine.edit(&["light.rotation=180"]);
    assert!(Photo::of(&mut engine).mean_around([1.2, 1.2, 0.0], 0.1).z < 0.01);

    let before = engine.picture(SIZE);
    let damaged = folder.path().join("damaged.hdr");
    std::fs::write(&damaged, &std::fs::read(&sky).unwrap()[..200]).unwrap();
    let setting = format!("light.environment='{}'", damaged.display());
    engine.request(
        &engine.world.scene().with_settings(&[setting]).unwrap(),
        None,
    );
    let error = engine.apply_changes(true).unwrap_err().to_string();
    assert!(error.contains("damaged.hdr"), "{error}");
    assert!(engine.picture(SIZE) == before);
}

const BOX: &str = "bounds = { kind = 'box', min = [-1, 0, -0.6], max = [1, 1.2, 0.6] }
    camera = { target = [0, 0.35, 0], distance = 2.6, pitch = 22, yaw = 20 }\n";
const WATER: &str = "[[system]]
    particles.count = 3000
    look = { style = 'liquid', size = 0.055, murk = 2 }
    emitter = [
        { kind = 'box', position = [0, 0.15, 0], size = [2, 0.3, 1.2], color = '#46b9dc', share = 9 },
        { radius = 0.25, position = [-0.4, 0.5, 0], color = '#e65050' },
    ]\n";
const SMOKE: &str = "[[system]]
    particles.count = 3000
    look = { style = 'smoke', scale = 0.35 }
    emitter = [{ radius = 0.35, position = [0.3, 0.7, 0], color = '#f0f0f0' }]\n";
const GLOW: &str = "[[system]]
    particles.count = 200
    look.scale = 0.4
    emitter = [{ radius = 0.1, position = [-0.1, 0.4, 0.2], color = '#ff8020' }]\n";
const SAND: &str = "[[system]]
    particles.count = 300
    look = { style = 'spheres', size = 0.04, specks = 8, streak = 0.05, aperture = 0.3 }
    emitter = [{ radius = 0.3, position = [0.4, 0.3, 0], spin = 6, color = '#e0b070' }]\n";

#[test]
fn each_lit_look_matches_its_picture_on_any_device() {
    let materials = "collider = [
        { kind = 'sphere', position = [-0.8, 0.3, 0], radius = 0.3, metal = 1, roughness = 0.1, color = '#ffd080' },
        { kind = 'sphere', position = [0, 0.3, 0.5], radius = 0.3, glass = 1, color = '#a0ffc0' },
        { kind = 'box', position = [0.2, 0.3, -0.5], size = [0.6, 0.6, 0.4], pattern = 'stone' },
        { kind = 'capsule', position = [0.9, 0.4, 0], radius = 0.2, height = 0.4, mode = 'container', systems = [] },
    ]\n";
    let looks = [
        ("water", format!("light.floor = 'checker'\n{WATER}")),
        ("smoke", format!("light.direction = [-1, 1, 0.3]\n{SMOKE}")),
        (
            "firelight",
            format!(
                "light = {{ sky = 'night', sun = 0, glow = 8, floor_roughness = 0.1 }}\n{GLOW}{SMOKE}"
            ),
        ),
        ("sand", format!("light.floor = 'tiles'\n{SAND}")),
        (
            "materials",
            format!("light = {{ sky = 'day', floor = 'sand', haze = 0.1 }}\n{materials}{GLOW}"),
        ),
    ];
    for gpu in testing::both_gpus() {
        let mut engine = start(&gpu, &scene(GLOW));
        for (name, text) in &looks {
            engine.request(&scene(&format!("{BOX}{text}")), Some(Start::Emitters));
            engine.apply_changes(true).unwrap();
            assert_looks_like(name, &engine.picture(SIZE), 0.5);
        }
    }
}

#[test]
fn images_take_under_150_bytes_a_pixel_and_fewer_at_less_detail() {
    const FULL_HD: UVec2 = UVec2::new(1920, 1080);
    // Particles so fine that every volume is as large as it may be.
    let fine = (WATER.to_owned() + SMOKE)
        .replace("0.055", "0.001")
        .replace("scale = 0.35", "scale = 0.01");
    let gpu = testing::gpu();
    let mut engine = start(&gpu, &scene(&format!("{BOX}{fine}{GLOW}{SAND}")));
    let bytes_a_pixel = |engine: &mut Engine, render_scale| {
        let framing = Framing {
            render_scale,
            ..Framing::new(FULL_HD)
        };
        engine.skip_drawing(framing).unwrap();
        engine.flush().unwrap();
        gpu.memory_used(Purpose::Images) as f64 / f64::from(FULL_HD.element_product())
    };
    // The three pictures that a video's frames take turns in are not allocated yet.
    let full = bytes_a_pixel(&mut engine, 1.0) + 12.0;
    assert!(full < 150.0, "{full}");
    assert!(bytes_a_pixel(&mut engine, 0.5) < 0.3 * full);

    // No buffer may outgrow the 128 MiB that lavapipe, like the weakest device, can bind.
    engine.skip_drawing(Framing::new(2 * FULL_HD)).unwrap();

    engine.request(&scene(GLOW), Some(Start::Emitters));
    engine.apply_changes(true).unwrap();
    let unlit = bytes_a_pixel(&mut engine, 1.0);
    assert!(
        unlit < 30.0,
        "{unlit}: an unlit scene keeps none of the light's"
    );
}

#[test]
fn neither_the_sun_nor_a_scenery_container_shows_where_it_should_not() {
    let gpu = testing::gpu();
    let eclipse = "particles.count = 1\ncamera.pitch = 0
        light = { sky = 'day', direction = [0, 0.1, -1], haze = 0.1, glow = 0 }
        collider = [{ kind = 'sphere', radius = 1, color = '#000000' }]";
    let photo = Photo::of(&mut start(&gpu, &scene(eclipse)));
    let brightest = photo
        .around([0.0; 3], 0.8)
        .map(|(_, light)| light.x)
        .fold(0.0, f32::max);
    assert!(brightest < 1.0, "{brightest}");

    let folder = tempfile::tempdir().unwrap();
    let vase =
        "collider = [{ kind = 'box', size = [0.1, 3, 0.1], mode = 'container', systems = [] }]";
    let [with, without] = [vase, ""].map(|more| {
        let mut engine = start(&gpu, &slab_of_liquid(folder.path(), more));
        engine.edit(&["camera.pitch=90", "camera.distance=8", "camera.fov=14"]);
        Photo::of(&mut engine).mean_around([0.3, 0.5, 0.0], 0.1).x
    });
    assert_within(with, without, 0.01);
}

#[test]
fn a_solid_behind_a_wall_does_not_blur_it() {
    let text = "camera.pitch = 0\nlook = { style = 'spheres', size = 0.3, shadow = 0 }
        collider = [{ kind = 'box', size = [2, 2, 0.1], pattern = 'checker', pattern_size = 0.1 }]";
    let gpu = testing::gpu();
    let mut engine = start_from(&gpu, text, &[body([0.0, 0.0, -1.0], [5.0, 0.0, 0.0])]);
    let sharp = engine.picture(SIZE);
    engine.edit(&["look.streak=0.1"]);
    assert!(engine.picture(SIZE) == sharp);
}

#[test]
fn a_galaxy_has_its_share_of_dust_which_absorbs() {
    let text = "particles.count = 4000\ncamera.pitch = 90\nlook.opacity = 0.02
        emitter = [{ kind = 'galaxy', radius = 0.1, bulge = 0, halo = 0.5, dust = 0.4, mass = 1 }]";
    let photo = Photo::of(&mut start(&testing::gpu(), &scene(text)));
    let optical_depths = photo
        .pixels()
        .map(|(_, light)| -f64::from(1.0 - light.w).ln());
    let cross_section = optical_depths.sum::<f64>() * (4.0 / photo.camera.focal).powi(2);
    assert_within(cross_section, 0.5 * 0.4 * 0.02 * PI, 0.1);
}
