//! A parameter's value, untyped for the file and the panel, and typed for everything else.

use std::marker::PhantomData;

use glam::DVec3;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Number(f64),
    /// Also a colour, as sRGB from 0 to 1.
    Vector(DVec3),
    Flag(bool),
    Text(String),
    /// A matrix, a list of colours, or the keys of a curve.
    Rows(Vec<Vec<f64>>),
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<DVec3> for Value {
    fn from(vector: DVec3) -> Self {
        Self::Vector(vector)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl Value {
    /// A number fills all three components, so that code which moves values can treat both alike.
    pub fn vector(&self) -> DVec3 {
        match self {
            Self::Number(number) => DVec3::splat(*number),
            Self::Vector(vector) => *vector,
            other => panic!("{other:?} is not a number or a vector"),
        }
    }

    /// The inverse of [`Self::vector`].
    pub fn with_vector(&self, vector: DVec3) -> Self {
        if let Self::Number(_) = self {
            Self::Number(vector.x)
        } else {
            Self::Vector(vector)
        }
    }

    pub fn text(&self) -> &str {
        let Self::Text(text) = self else {
            panic!("{self:?} is not text")
        };
        text
    }

    pub fn rows(&self) -> &[Vec<f64>] {
        let Self::Rows(rows) = self else {
            panic!("{self:?} is not a list")
        };
        rows
    }
}

/// A Rust type that a [`Value`] can hold.
pub trait ParamValue {
    fn from_value(value: &Value) -> Self;
    fn into_value(self) -> Value;
}

impl ParamValue for f64 {
    fn from_value(value: &Value) -> Self {
        value.vector().x
    }

    fn into_value(self) -> Value {
        Value::Number(self)
    }
}

impl ParamValue for u32 {
    fn from_value(value: &Value) -> Self {
        value.vector().x as u32
    }

    fn into_value(self) -> Value {
        Value::Number(self.into())
    }
}

impl ParamValue for DVec3 {
    fn from_value(value: &Value) -> Self {
        value.vector()
    }

    fn into_value(self) -> Value {
        Value::Vector(self)
    }
}

impl ParamValue for bool {
    fn from_value(value: &Value) -> Self {
        *value == Value::Flag(true)
    }

    fn into_value(self) -> Value {
        Value::Flag(self)
    }
}

impl ParamValue for String {
    fn from_value(value: &Value) -> Self {
        value.text().into()
    }

    fn into_value(self) -> Value {
        Value::Text(self)
    }
}

impl ParamValue for Vec<Vec<f64>> {
    fn from_value(value: &Value) -> Self {
        value.rows().into()
    }

    fn into_value(self) -> Value {
        Value::Rows(self)
    }
}

/// Names one parameter and its type. `scene::params` has one for each.
pub struct Key<T> {
    pub name: &'static str,
    ty: PhantomData<T>,
}

impl<T> Key<T> {
    pub(super) const fn new(name: &'static str) -> Self {
        Self {
            name,
            ty: PhantomData,
        }
    }
}

impl<T> Clone for Key<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Key<T> {}
