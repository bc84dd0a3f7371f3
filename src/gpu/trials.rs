//! Weaker limits and planted faults, so that tests reach the paths that a healthy device never takes.

use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::Result;
use ash::vk;

use super::queue::QueueId;
use crate::error::{refusal, refuse};

const VARIABLE: &str = "MOTEFIELD_TRIALS";

/// Limits take a value. Faults strike on the call with that number, counted from 1.
const NAMES: [&str; 18] = [
    "binding-range",
    "groups-per-axis",
    "timestamp-bits",
    "memory-budget",
    "largest-allocation",
    "no-barriers",
    "no-waits",
    "slow-graphics",
    "slow-compute",
    "srgb-swapchain",
    "device-memory",
    "host-memory",
    "device-lost",
    "device-lost-again",
    "timeout",
    "surface-lost",
    "out-of-date",
    "suboptimal",
];

#[derive(Default, Debug)]
pub struct Trials {
    values: HashMap<&'static str, u64>,
    calls: Mutex<HashMap<&'static str, u64>>,
}

impl Trials {
    pub fn from_environment() -> Result<Self> {
        Self::parse(&std::env::var(VARIABLE).unwrap_or_default())
    }

    /// Reads a list such as `binding-range=65536,no-barriers`.
    pub fn parse(list: &str) -> Result<Self> {
        let mut trials = Self::default();
        for item in list.split(',').filter(|item| !item.is_empty()) {
            let (name, value) = item.split_once('=').unwrap_or((item, "1"));
            let Some(name) = NAMES.into_iter().find(|known| *known == name) else {
                refuse!(
                    "{VARIABLE} has no trial `{name}`; it takes {}",
                    NAMES.join(", ")
                );
            };
            let value = value
                .parse()
                .map_err(|_| refusal!("{VARIABLE}: `{name}` takes a whole number"))?;
            trials.values.insert(name, value);
        }
        Ok(trials)
    }

    pub(super) fn value(&self, name: &str) -> Option<u64> {
        debug_assert!(NAMES.contains(&name));
        self.values.get(name).copied()
    }

    /// Counts one call, and fails with `result` if it is the chosen one.
    pub(super) fn strike(&self, name: &'static str, result: vk::Result) -> Result<(), vk::Result> {
        let Some(chosen) = self.value(name) else {
            return Ok(());
        };
        let mut calls = self.calls.lock().unwrap();
        let calls = calls.entry(name).or_default();
        *calls += 1;
        if *calls == chosen {
            Err(result)
        } else {
            Ok(())
        }
    }

    /// The needless barriers that open each of a queue's submits, to slow it.
    pub(super) fn delay_of(&self, queue: QueueId) -> u64 {
        match queue {
            QueueId::Graphics => self.value("slow-graphics"),
            QueueId::Compute => self.value("slow-compute"),
            QueueId::Transfer => None,
        }
        .unwrap_or(0)
    }

    /// Stands before every call that allocates.
    pub(super) fn allocation(&self) -> Result<(), vk::Result> {
        self.strike("device-memory", vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
        self.strike("host-memory", vk::Result::ERROR_OUT_OF_HOST_MEMORY)
    }
}
