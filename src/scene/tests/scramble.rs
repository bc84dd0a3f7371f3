//! Edits a scene all over, as the panel might.

use glam::DVec3;

use crate::scene::*;
use crate::testing;

const TEXTS: [&str; 6] = [
    "",
    "plain",
    "\"quotes\" and 'more' \\",
    "two\nlines\t\u{7}",
    "'''\"\"\"",
    "# ünïcode ✓",
];

pub struct Scrambler {
    numbers: Box<dyn Iterator<Item = u32>>,
    system_names: Vec<String>,
}

impl Scrambler {
    pub fn new(seed: u64) -> Self {
        Self {
            numbers: Box::new(testing::numbers(seed)),
            system_names: Vec::new(),
        }
    }

    fn pick(&mut self, count: usize) -> usize {
        self.numbers.next().unwrap() as usize % count
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.pick(count) == 0
    }

    fn one_of<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.pick(items.len())]
    }

    fn vector(&mut self) -> DVec3 {
        let number =
            |_| (self.pick(2001) as f64 - 700.0) / 7.0 * 10f64.powi(self.pick(16) as i32 - 10);
        DVec3::from([0; 3].map(number))
    }

    pub fn scramble(&mut self, scene: &mut Scene) {
        self.edit_systems(scene);
        self.system_names = scene
            .systems
            .iter()
            .map(|system| system.name.clone())
            .collect();
        for owner in (0..scene.systems.len()).map(Some).chain([None]) {
            for section in Section::ALL {
                if let Some(list) = scene.list_mut(owner, section) {
                    self.edit_list(list, section);
                }
                for block in scene.section_mut(owner, section) {
                    self.edit_block(block);
                }
            }
        }
        // The systems' counts together have a limit of their own.
        scene.rescale(scene.count().min(MAX_COUNT));
    }

    fn edit_systems(&mut self, scene: &mut Scene) {
        for _ in 0..self.pick(4) {
            let index = self.pick(scene.systems.len());
            match self.pick(5) {
                0 => scene.remove_system(index),
                1 => _ = scene.add_system(scene.systems[index].clone()),
                2 => _ = scene.add_system(System::new(System::default_name(index))),
                3 => _ = scene.rename_system(index, self.one_of::<&str>(&TEXTS)),
                _ => {
                    let look = &mut scene.systems[index].look;
                    look.entries.retain(|_| self.one_in(2));
                    let param = self.one_of(Section::Look.shared_params());
                    if !param.shared {
                        look.insert(Entry::new(param.clone()));
                    }
                }
            }
        }
    }

    fn edit_list(&mut self, blocks: &mut Vec<Block>, section: Section) {
        blocks.retain(|_| !self.one_in(4));
        for _ in 0..1 + self.pick(3) {
            let block = match blocks.last() {
                Some(last) if self.one_in(3) => last.clone(),
                _ => Block::new(self.one_of(section.kinds())),
            };
            blocks.insert(self.pick(blocks.len() + 1), block);
        }
        blocks.truncate(*section.count().end());
    }

    fn edit_block(&mut self, block: &mut Block) {
        let section = block.kind.section;
        if section.has_kinds() && section != Section::Force && self.one_in(3) {
            block.set_kind(self.one_of(section.kinds()));
        }
        if section.is_list() {
            block.name = (*self.one_of(&TEXTS)).into();
            block.muted = self.one_in(2);
            block.span = TimeSpan {
                start: *self.one_of(&[0.0, 0.1]),
                stop: *self.one_of(&[None, Some(7.5)]),
            };
        }
        if section.has_system_filter() {
            let mut names = self.system_names.clone();
            names.retain(|_| self.one_in(2));
            block.systems = self.one_in(2).then_some(names);
        }
        if block.kind.is_custom() && block.entries.is_empty() {
            block.entries = vec![
                snippet::param("k", 0.5.into(), Some([-3.0, 7.0])),
                snippet::param("K", DVec3::Y.into(), None),
                snippet::param("start", 2.0.into(), None),
            ];
            block.code = "// \"\"\" '''\nreturn k * K;".into();
        }
        for entry in &mut block.entries {
            // The corners of the bounds are only valid together.
            if !["min", "max"].contains(&entry.param.name.as_str()) {
                self.edit_entry(entry);
            }
        }
        if block.kind.section == Section::Collider && block.body_problem().is_some() {
            block.set(crate::scene::params::Collider::DENSITY, 0.0);
        }
    }

    fn edit_entry(&mut self, entry: &mut Entry) {
        let param = entry.param.clone();
        if self.one_in(3) {
            entry.value = self.value(&param, &entry.value);
            entry.featured = self.one_in(3);
        }
        if param.can_animate() && self.one_in(6) {
            entry.animation = self.animation(&param);
        }
    }

    fn value(&mut self, param: &Param, old: &Value) -> Value {
        let vector = self.vector();
        let color = vector.clamp(DVec3::ZERO, DVec3::ONE);
        match (&param.ty, old) {
            (Type::Choice(choices), _) => self.one_of(choices).as_str().into(),
            (Type::System, _) => self.one_of(&self.system_names.clone()).as_str().into(),
            (Type::Curve, _) => Value::Rows(vec![vec![color.x, color.y]; self.pick(3)]),
            (Type::ColorCurve, _) => {
                let key = vec![0.5, color.x, color.y, color.z, *self.one_of(&[1.0, 0.3])];
                Value::Rows(vec![key; self.pick(3)])
            }
            (_, Value::Text(_)) => (*self.one_of(&TEXTS)).into(),
            (_, Value::Flag(flag)) => (!flag).into(),
            (_, Value::Rows(_)) => Value::Rows(vec![color.to_array().into(); 3]),
            (_, old) => param.clamp(old.with_vector(vector)),
        }
    }

    fn animation(&mut self, param: &Param) -> Option<Animation> {
        let amplitude = param.default.with_vector(self.vector());
        let key = param.default.with_vector(self.vector());
        match self.pick(4) {
            0 => None,
            2 => Some(Animation::Input(Follower {
                envelope: Envelope {
                    signal: self.one_of(&["beat", "ch3.cc7"]).parse().unwrap(),
                    attack: *self.one_of(&[0.0, 0.25]),
                    smoothing: *self.one_of(&[0.0, 0.1]),
                },
                amount: amplitude.vector(),
                rest: *self.one_of(&[0.0, 0.3]),
            })),
            1 => Some(Animation::Oscillator {
                wave: *self.one_of(&Wave::ALL),
                amplitude: amplitude.vector(),
                period: 0.7,
                phase: key.vector(),
            }),
            _ => Some(Animation::Keyframes {
                keys: vec![
                    Keyframe {
                        time: 0.5,
                        value: param.default.vector(),
                    },
                    Keyframe {
                        time: 2.0,
                        value: param.clamp(key).vector(),
                    },
                ],
                repeat: self.one_in(2),
                smooth: self.one_in(2),
            }),
        }
    }
}
