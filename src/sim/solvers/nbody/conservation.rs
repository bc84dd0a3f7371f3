//! Measures energy, angular momentum and the tree's force error,
//! and reads them back without a stall.

use anyhow::Result;
use glam::{DVec3, Vec4};

use crate::gpu::{Bindings, Buffer, Download, Kernel, Purpose, shader_struct};
use crate::sim::encoder::StepEncoder;
use crate::sim::load::Load;
use crate::sim::solver::{Conservation, SolverContext, SubmittedBatch};

/// Workgroups that each leave two vectors: their energies, and their angular momentum.
const PARTIAL_SUMS: u32 = 128;
/// Bodies whose force is also summed exactly.
const SAMPLED_BODIES: u32 = 256;

shader_struct! {
    struct DiagnosticsConstants {
        row: u32,
        sampled_bodies: u32,
    }
}

enum Progress {
    Idle,
    Recorded,
    Downloading { time: f64, download: Download<Vec4> },
}

pub struct Diagnostics {
    sum_conserved: Kernel<DiagnosticsConstants>,
    /// `None` when the forces are exact.
    measure_force_error: Option<Kernel<DiagnosticsConstants>>,
    results: Buffer<Vec4>,
    progress: Progress,
    /// Those in which the measurement under way is made.
    mass_unit: f64,
    length_unit: f64,
}

impl Diagnostics {
    pub fn new(context: &SolverContext, has_force_error: bool) -> Result<Self> {
        let SolverContext { gpu, module, .. } = *context;
        let len = (2 * PARTIAL_SUMS + SAMPLED_BODIES) as usize;
        Ok(Self {
            sum_conserved: module.kernel("sum_conserved")?,
            measure_force_error: has_force_error
                .then(|| module.kernel("measure_force_error"))
                .transpose()?,
            results: Buffer::new(gpu, "diagnostics", Purpose::Solver, len)?,
            progress: Progress::Idle,
            mass_unit: 1.0,
            length_unit: 1.0,
        })
    }

    /// Whether to measure in this run of steps: only if that is wanted, and none is under way.
    pub fn plan(&mut self, is_wanted: bool, load: &Load) -> bool {
        if matches!(self.progress, Progress::Downloading { .. }) {
            return false;
        }
        self.mass_unit = load.mass_unit();
        self.length_unit = load.length_unit();
        self.progress = if is_wanted {
            Progress::Recorded
        } else {
            Progress::Idle
        };
        is_wanted
    }

    /// Comes after the fields are known, and before the kick.
    pub fn record(&self, encoder: &mut StepEncoder, bodies: &dyn Bindings, row: u32) {
        let buffers = [bodies, &("diagnostics", &self.results)];
        let constants = DiagnosticsConstants {
            row,
            sampled_bodies: SAMPLED_BODIES,
        };
        let sum = encoder.bind(&self.sum_conserved, &buffers);
        encoder.push(
            sum.over_groups(PARTIAL_SUMS, &constants)
                .named("conserved sums"),
        );
        if let Some(kernel) = &self.measure_force_error {
            let measure = encoder.bind(kernel, &buffers);
            encoder.push(
                measure
                    .over_groups(SAMPLED_BODIES, &constants)
                    .named("force error"),
            );
        }
    }

    pub fn poll(&mut self, batch: &SubmittedBatch) -> Result<Option<Conservation>> {
        match &self.progress {
            Progress::Recorded => {
                let all = 0..self.results.len();
                let download =
                    batch
                        .gpu
                        .download(batch.ticket.queue(), &self.results, all, batch.ticket)?;
                self.progress = Progress::Downloading {
                    time: batch.time,
                    download,
                };
                Ok(None)
            }
            Progress::Downloading { time, download } if download.is_ready()? => {
                let measured = self.summarise(*time, download.wait()?);
                self.progress = Progress::Idle;
                Ok(Some(measured))
            }
            _ => Ok(None),
        }
    }

    fn summarise(&self, time: f64, results: &[Vec4]) -> Conservation {
        let (sums, errors) = results.split_at(2 * PARTIAL_SUMS as usize);
        let mut energy = 0.0;
        let mut angular_momentum = DVec3::ZERO;
        for [energies, momentum] in sums.as_chunks().0 {
            energy += energies.as_dvec4().element_sum();
            angular_momentum += momentum.truncate().as_dvec3();
        }
        let mut errors: Vec<f64> = errors.iter().map(|error| error.x.into()).collect();
        errors.sort_by(f64::total_cmp);
        let percentiles = [50, 99].map(|percent| errors[errors.len() * percent / 100]);
        let force_error = self.measure_force_error.is_some().then_some(percentiles);
        Conservation {
            time,
            energy: energy * self.mass_unit,
            angular_momentum: angular_momentum * self.mass_unit * self.length_unit,
            force_error,
        }
    }
}
