//! Names one value of a scene, as a cue, an OSC address and a take do.

use super::block::Block;
use super::entry::Entry;
use super::names::{normalise, suggest};
use super::read_block::SYSTEM_KEY;
use super::schema::Section;
use super::tree::{Address, Scene};

const CUSTOM_PARAMS_KEY: &str = "params";

#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub address: Address,
    pub name: String,
}

impl Place {
    pub fn of(address: Address, entry: &Entry) -> Self {
        Self {
            address,
            name: entry.param.name.clone(),
        }
    }

    pub fn is_in_systems_look(&self) -> bool {
        self.address.section == Section::Look && self.address.system.is_some()
    }

    fn can_hold(&self, entry: &Entry) -> bool {
        !(self.is_in_systems_look() && entry.param.shared)
    }

    /// Reads the parts of a `--set` key. The error finishes a sentence that starts with the key.
    pub fn parse(mut parts: &[&str]) -> Result<Self, String> {
        let mut system = None;
        if let [first, number, rest @ ..] = parts
            && normalise(first) == SYSTEM_KEY
        {
            system = Some(number.parse().or(Err("needs a system's number, from 0"))?);
            parts = rest;
        }
        let (key, mut parts) = parts.split_first().ok_or("names no value")?;
        let sections = &Section::ALL[1..];
        let is_named = |section: &&Section| section.key() == normalise(key);
        let Some(&section) = sections.iter().find(is_named) else {
            let hint = suggest(key, sections.iter().map(|section| section.key()));
            return Err(format!("names no section `{key}`; {hint}"));
        };
        let mut index = 0;
        if section.is_list() {
            let number = parts.first().and_then(|number| number.parse().ok());
            index = number.ok_or_else(|| format!("needs the number of the {key}, from 0"))?;
            parts = &parts[1..];
        }
        let name = match parts {
            [CUSTOM_PARAMS_KEY, name] => (*name).to_owned(),
            [name] => normalise(name),
            _ => return Err("names no value".into()),
        };
        let address = Address {
            system: system.or(section.belongs_to_system().then_some(0)),
            section,
            index,
        };
        Ok(Self { address, name })
    }
}

/// What the spelling of a scene's keys depends on.
#[derive(Clone, Copy, Default)]
pub struct KeySpelling {
    has_several_systems: bool,
    /// A bit for each force that declares its own parameters.
    custom_forces: u64,
}

impl KeySpelling {
    pub fn of(scene: &Scene) -> Self {
        let forces = scene.forces.iter().enumerate();
        let bits = forces.map(|(index, force)| u64::from(force.kind.is_custom()) << index);
        Self {
            has_several_systems: scene.systems.len() > 1,
            custom_forces: bits.sum(),
        }
    }

    /// The shortest `--set` key that names it.
    pub fn key(self, place: &Place) -> String {
        let Address {
            system,
            section,
            index,
        } = place.address;
        let mut key = String::new();
        if let Some(system) = system
            && (self.has_several_systems || !section.belongs_to_system())
        {
            key += &format!("{SYSTEM_KEY}.{system}.");
        }
        key += section.key();
        if section.is_list() {
            key += &format!(".{index}");
        }
        if section == Section::Force && self.custom_forces & (1 << index) != 0 {
            key += &format!(".{CUSTOM_PARAMS_KEY}");
        }
        format!("{key}.{}", place.name)
    }
}

/// Why a value cannot be driven.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NotLive {
    NoBlock,
    NoValue,
    Fixed,
    OfRigidBody,
    SwitchedOff,
}

impl NotLive {
    /// Finishes a sentence that starts with the key.
    pub fn describe(self, scene: &Scene, place: &Place) -> String {
        let text = match self {
            Self::NoBlock => "is not in this scene, whose lists are numbered from 0",
            Self::NoValue => {
                let block = scene.block_for(place).expect("it has the block");
                let entries = block.entries.iter().filter(|entry| place.can_hold(entry));
                let hint = suggest(&place.name, entries.map(|entry| entry.param.name.as_str()));
                return format!("names no value; {hint}");
            }
            Self::Fixed => "cannot be set live; only what can be animated can",
            Self::OfRigidBody => "cannot be set live in a rigid body",
            Self::SwitchedOff => "is switched off by a 0 in the scene; give it another value there",
        };
        text.into()
    }
}

impl Block {
    /// Whether a cue may hold one of its entries.
    pub fn check_cued(&self, entry: &Entry) -> Result<(), NotLive> {
        if !entry.param.is_live() {
            Err(NotLive::Fixed)
        } else if self.kind.section == Section::Collider && self.is_fixed_by_body(entry) {
            Err(NotLive::OfRigidBody)
        } else {
            Ok(())
        }
    }

    /// Whether the running kernels can take any value for one of its entries.
    pub fn check_live(&self, entry: &Entry) -> Result<(), NotLive> {
        self.check_cued(entry)?;
        if entry.param.is_off_at_zero && !entry.may_be_nonzero() {
            return Err(NotLive::SwitchedOff);
        }
        Ok(())
    }
}

impl Scene {
    /// A system's look that has no value of its own gives the scene's.
    fn block_for(&self, place: &Place) -> Option<&Block> {
        let block = self.block(place.address)?;
        let is_inherited = place.is_in_systems_look() && block.entry(&place.name).is_none();
        Some(if is_inherited { &self.look } else { block })
    }

    pub fn find(&self, place: &Place) -> Result<(&Block, &Entry), NotLive> {
        let block = self.block_for(place).ok_or(NotLive::NoBlock)?;
        let entry = block
            .entry(&place.name)
            .filter(|entry| place.can_hold(entry));
        Ok((block, entry.ok_or(NotLive::NoValue)?))
    }

    /// An entry that can be driven.
    pub fn live_entry(&self, place: &Place) -> Result<&Entry, NotLive> {
        let (block, entry) = self.find(place)?;
        block.check_live(entry)?;
        Ok(entry)
    }

    /// It makes a key of the look a system's own, if the place says so.
    pub fn entry_to_edit(&mut self, place: &Place) -> Option<&mut Entry> {
        let (_, found) = self.find(place).ok()?;
        let own = Entry {
            featured: false,
            ..found.clone()
        };
        let block = self.block_mut(place.address)?;
        if block.entry(&place.name).is_none() {
            block.insert(own);
        }
        block.entry_mut(&place.name)
    }
}
