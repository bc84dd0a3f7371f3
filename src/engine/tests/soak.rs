//! A seeded monkey at the controls.

use glam::UVec2;
use stats_alloc::StatsAlloc;

use super::*;
use crate::gpu::Purpose;
use crate::render::Framing;
use crate::scene::params::{BoundsKind, Emitter, EmitterMode, ModelKind, Smoke};
use crate::scene::{Block, Entry, System, Type, Value};

const LISTS: [Section; 3] = [Section::Force, Section::Emitter, Section::Collider];

struct Monkey {
    engine: Engine,
    numbers: Box<dyn Iterator<Item = u32>>,
    undos: Vec<Scene>,
    size: UVec2,
}

fn home() -> Scene {
    small("bench-free", 300)
}

impl Monkey {
    fn new(gpu: &Arc<Gpu>) -> Self {
        let engine = Engine::new(gpu, &home(), &Start::Emitters, QueueMode::Async, true).unwrap();
        Self {
            engine,
            numbers: Box::new(testing::numbers(9)),
            undos: Vec::new(),
            size: UVec2::splat(32),
        }
    }

    fn pick(&mut self, count: usize) -> usize {
        self.numbers.next().unwrap() as usize % count
    }

    fn frame(&mut self, size: UVec2) {
        let engine = &mut self.engine;
        engine.apply_changes(true).unwrap();
        engine.begin_frame().unwrap();
        engine.advance_live(0.01).unwrap();
        engine.draw(Framing::new(size)).unwrap();
        engine.log.finished.clear();
    }

    /// Throws a control to one of its ends, or to somewhere between.
    fn move_a_control(&mut self, scene: &mut Scene) {
        let editable = scene
            .blocks()
            .filter(|(at, block)| !block.entries.is_empty() && at.section != Section::Particles);
        let addresses: Vec<_> = editable.map(|(address, _)| address).collect();
        let entries = &mut scene
            .block_mut(addresses[self.pick(addresses.len())])
            .unwrap()
            .entries;
        let index = self.pick(entries.len());
        let Entry { param, value, .. } = &mut entries[index];
        let along = [0.0, 1.0, self.pick(1000) as f64 / 1000.0][self.pick(3)];
        let slid = DVec3::splat(param.range[0] + along * (param.range[1] - param.range[0]));
        *value = match (&param.ty, &*value) {
            (Type::Choice(choices), _) => choices[self.pick(choices.len())].as_str().into(),
            (_, Value::Flag(flag)) => (!flag).into(),
            (_, Value::Number(_) | Value::Vector(_)) => param.clamp(value.with_vector(slid)),
            _ => value.clone(),
        };
    }

    fn edit_a_list(&mut self, scene: &mut Scene) {
        let section = LISTS[self.pick(LISTS.len())];
        let system = section
            .belongs_to_system()
            .then(|| self.pick(scene.systems.len()));
        let blocks = scene.list_mut(system, section).unwrap();
        let index = self.pick(blocks.len().max(1));
        match self.pick(3) {
            0 if blocks.len() > *section.count().start() => drop(blocks.remove(index)),
            1 if !blocks.is_empty() => blocks[index].muted ^= true,
            _ if blocks.len() < *section.count().end() => blocks.push(Block::new(
                &section.kinds()[self.pick(section.kinds().len())],
            )),
            _ => {}
        }
    }

    fn add_or_remove_a_system(&mut self, scene: &mut Scene) {
        if self.pick(2) == 0 {
            scene.remove_system(self.pick(scene.systems.len()));
            return;
        }
        let models = Section::Model.kinds();
        let mut system = System::new("Added".into());
        system.model = Block::new(&models[self.pick(models.len())]);
        system
            .particles
            .set(Particles::COUNT, 1 + self.pick(100) as u32);
        let modes = [
            EmitterMode::Steady,
            EmitterMode::Death,
            EmitterMode::Collision,
        ];
        system.emitters[0].set(Emitter::MODE, modes[self.pick(modes.len())]);
        system.emitters[0].set(Emitter::SOURCE, scene.systems[0].name.clone());
        if ModelKind::of(&system.model) == ModelKind::Smoke {
            system.model.set(Smoke::RESOLUTION, 8);
            scene.bounds.set_kind(BoundsKind::Box.kind());
        }
        scene.add_system(system);
    }

    fn play(&mut self, edits: usize) {
        for _ in 0..edits {
            let (mut scene, mut restart) = (self.engine.world.scene().clone(), None);
            self.undos.drain(..self.undos.len().saturating_sub(20));
            self.undos.push(scene.clone());
            match self.pick(30) {
                0 => {
                    let names = presets::gallery();
                    (scene, restart) = (
                        small(names[self.pick(names.len())], 300),
                        Some(Start::Emitters),
                    );
                }
                1 | 2 => self.size = UVec2::new(1 + self.pick(70) as u32, 1 + self.pick(70) as u32),
                3 | 4 => {
                    let mode = [QueueMode::Async, QueueMode::Single][self.pick(2)];
                    self.engine.set_queues(mode);
                }
                5 => {
                    let index = self.pick(self.undos.len());
                    scene = self.undos.swap_remove(index);
                }
                6 => scene.rescale(1 + self.pick(600) as u32),
                7 => self.edit_a_list(&mut scene),
                8 | 9 => self.add_or_remove_a_system(&mut scene),
                _ => self.move_a_control(&mut scene),
            }
            // The engine would refuse it, and the document would go back.
            for collider in &mut scene.colliders {
                if collider.body_problem().is_some() {
                    collider.set(crate::scene::params::Collider::DENSITY, 0.0);
                }
            }
            // The panel does not let a box turn inside out.
            let has_room = scene.extent().is_none_or(|(min, max)| min.cmplt(max).all());
            if has_room && crate::sim::solvers::check(&scene).is_ok() {
                self.engine.request(&scene, restart);
            }
            self.frame(self.size);
            let lost = self.engine.non_finite_counts();
            assert!(
                lost.iter().all(|count| *count == 0),
                "{lost:?} stopped being finite in\n{}",
                scene.to_toml()
            );
        }
    }

    /// Goes back to the first scene and size, and returns the GPU memory in use.
    fn settle(&mut self) -> u64 {
        self.engine.request(&home(), Some(Start::Emitters));
        (0..3).for_each(|_| self.frame(UVec2::splat(32)));
        self.engine.flush().unwrap();
        self.engine.log.finished.clear();
        self.undos.clear();
        Purpose::ALL
            .into_iter()
            .map(|purpose| self.engine.gpu.memory_used(purpose))
            .sum()
    }
}

#[test]
fn a_monkey_breaks_nothing_and_leaks_no_gpu_memory() {
    let gpu = testing::gpu();
    let mut monkey = Monkey::new(&gpu);
    let before = monkey.settle();
    monkey.play(100);
    assert_eq!(monkey.settle(), before);
}

#[global_allocator]
static HEAP: &StatsAlloc<std::alloc::System> = &stats_alloc::INSTRUMENTED_SYSTEM;

/// What our code and its crates hold. The driver and the layer have their own heap, which we cannot free.
fn own_heap_bytes() -> usize {
    let stats = HEAP.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}

fn resident() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))
        .unwrap_or("unknown")
        .trim()
        .into()
}

#[test]
#[ignore = "takes many minutes, and must run alone, since it weighs the whole heap"]
fn ten_thousand_edits_leave_memory_where_it_stood_after_warm_up() {
    let gpu = testing::gpu();
    let mut monkey = Monkey::new(&gpu);
    let mut after_thousands = |thousands| {
        let after_one = |_| {
            monkey.play(1000);
            let (device, host) = (monkey.settle(), own_heap_bytes());
            println!(
                "{device} bytes on the GPU, {host} on our heap; the whole process has {}",
                resident()
            );
            (device, host)
        };
        (0..thousands).map(after_one).collect::<Vec<_>>()[thousands - 1]
    };
    let (warm, end) = (after_thousands(2), after_thousands(10));
    assert!(
        end.0 == warm.0 && end.1 <= warm.1 + warm.1 / 20,
        "{end:?} against {warm:?}"
    );
}
