//! Typed parameters: a struct for each table of a scene, such as [`Emitter`], and a typed [`Key`]
//! for each of its values, such as [`Emitter::RADIUS`]. The build script generates them from the
//! declarations, so a misspelt name does not compile.

// Every declaration gets its struct and its keys, whether or not host code needs them.
#![allow(dead_code)]

use glam::DVec3;

use super::block::Block;
use super::schema::{Kind, Section};
use super::value::{Key, ParamValue, Value};

/// An enum for the words that a parameter may be.
macro_rules! choices {
    ($name:ident: $($variant:ident = $word:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($variant),* }

        impl $name {
            /// As a scene file spells it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $word),* }
            }

            fn named(name: &str) -> Self {
                match name {
                    $($word => Self::$variant,)*
                    other => panic!("`{other}` is not a {}", stringify!($name)),
                }
            }
        }

        impl ParamValue for $name {
            fn from_value(value: &Value) -> Self {
                Self::named(value.text())
            }

            fn into_value(self) -> Value {
                self.name().into()
            }
        }
    };
}

/// An enum for a section's kinds.
macro_rules! kinds {
    ($name:ident of $section:ident: $($variants:tt)*) => {
        choices! { $name: $($variants)* }

        impl $name {
            pub fn of(block: &Block) -> Self {
                Self::named(&block.kind.name)
            }

            pub fn kind(self) -> &'static Kind {
                &Section::$section.kinds()[self as usize]
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/params.rs"));
