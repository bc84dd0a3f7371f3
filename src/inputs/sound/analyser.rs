//! The short-time spectrum of a stream of samples, reduced to its loudness in bands and its onsets.
//! Tracks and live sound go through the same code.

use std::f32::consts::TAU;
use std::ops::Range;
use std::sync::Arc;

use realfft::num_complex::Complex;
use realfft::{RealFftPlanner, RealToComplex};

const READINGS_A_SECOND: u32 = 200;
/// The window is the power of two nearest to this. Longer would resolve the bass better, but answer later.
const WINDOW_SECONDS: f32 = 0.023;
/// In Hz: the bottom of the bass, the mid and the treble, and the top of the treble.
const BAND_EDGES: [f32; 4] = [20.0, 250.0, 4000.0, 20_000.0];
/// An onset is a rise above the highest that each bin has been for one to two blocks of this many readings.
/// So the beating of a held chord, which only returns to where it was, is none.
const MEMORY_BLOCK: usize = 14;
/// An attack is spread over this many readings.
const ATTACK_READINGS: usize = 3;
/// A bin's weight in an onset falls with this power of its frequency, so that a drum outweighs a cymbal.
const ONSET_TILT: f32 = 0.75;
/// A band's full scale is at least this part of the whole sound's, or an empty band would show its leakage.
/// Music has little of its power in the treble.
const MIN_SHARES: Loudness = [1.0, 0.25, 0.25, 0.08];

/// The RMS amplitude of the whole sound, and then of the bass, the mid and the treble.
pub type Loudness = [f32; 4];

/// What the newest window of sound holds.
#[derive(Clone, Copy, Default)]
pub struct Reading {
    pub loudness: Loudness,
    /// The spectral flux (Böck and Widmer 2013, with the maximum taken over time).
    pub onset: f32,
    /// The part of the spectrum that this flux is, whatever the volume.
    pub onset_share: f32,
}

/// Signals from 0 to 1, where 1 is `full_scale`. Sound that is quieter than `floor` is not raised to 1.
pub fn normalise(loudness: Loudness, full_scale: Loudness, floor: f32) -> Loudness {
    let whole = full_scale[0].max(f32::MIN_POSITIVE);
    std::array::from_fn(|band| {
        let share = (full_scale[band] / whole).max(MIN_SHARES[band]);
        (loudness[band] / (share * whole.max(floor))).min(1.0)
    })
}

pub struct Analyser {
    rate: u32,
    fft: Arc<dyn RealToComplex<f32>>,
    /// A Hann window, scaled so that the bins' powers add up to the mean square.
    window: Vec<f32>,
    window_sum: f32,
    /// The last window's worth, and then those that have come since.
    samples: Vec<f32>,
    windowed: Vec<f32>,
    spectrum: Vec<Complex<f32>>,
    scratch: Vec<Complex<f32>>,
    bands: [Range<usize>; 3],
    weights: Vec<f32>,
    /// Each bin's highest weighted magnitude, in this block of readings and in the one before.
    maxima: Vec<[f32; 2]>,
    fluxes: [f32; ATTACK_READINGS],
    readings: usize,
}

impl Analyser {
    pub fn new(rate: u32) -> Self {
        let length = (rate as f32 * WINDOW_SECONDS).log2().round().exp2() as usize;
        let fft = RealFftPlanner::new().plan_fft_forward(length);
        // Parseval's theorem, for half of a spectrum under a window whose mean square is 3/8.
        let scale = (2.0f32 / 0.375).sqrt() / length as f32;
        let hann = |index| 0.5 - 0.5 * (TAU * index as f32 / length as f32).cos();
        let bins = length / 2 + 1;
        let bin_hertz = rate as f32 / length as f32;
        let edges = BAND_EDGES.map(|hertz| ((hertz / bin_hertz).ceil() as usize).min(bins));
        let weight = |bin: usize| match bin {
            0 => 0.0,
            _ => (bin as f32).powf(-ONSET_TILT),
        };
        Self {
            rate,
            window: (0..length).map(|index| scale * hann(index)).collect(),
            window_sum: 0.5 * scale * length as f32,
            samples: vec![0.0; length],
            windowed: fft.make_input_vec(),
            spectrum: fft.make_output_vec(),
            scratch: fft.make_scratch_vec(),
            fft,
            bands: std::array::from_fn(|band| edges[band]..edges[band + 1]),
            weights: (0..bins).map(weight).collect(),
            maxima: vec![[0.0; 2]; bins],
            fluxes: [0.0; _],
            readings: 0,
        }
    }

    pub fn rate(&self) -> u32 {
        self.rate
    }

    fn hop(&self) -> usize {
        (self.rate / READINGS_A_SECOND) as usize
    }

    /// The seconds between two readings.
    pub fn spacing(&self) -> f64 {
        self.hop() as f64 / f64::from(self.rate)
    }

    /// The seconds by which a reading's middle lies before its last sample.
    pub fn delay(&self) -> f64 {
        0.5 * self.window.len() as f64 / f64::from(self.rate)
    }

    /// Calls `report` for each reading that these samples complete.
    pub fn push(&mut self, mut samples: &[f32], mut report: impl FnMut(Reading)) {
        let full = self.window.len() + self.hop();
        while !samples.is_empty() {
            let (now, later) = samples.split_at(samples.len().min(full - self.samples.len()));
            // A sample that is not finite would stay in the maxima for ever.
            let finite = now
                .iter()
                .map(|sample| if sample.is_finite() { *sample } else { 0.0 });
            self.samples.extend(finite);
            samples = later;
            if self.samples.len() == full {
                self.samples.drain(..self.hop());
                report(self.read());
            }
        }
    }

    fn read(&mut self) -> Reading {
        // An offset from zero would leak into the bass.
        let weighted = self.samples.iter().zip(&self.window);
        let sum: f32 = weighted
            .clone()
            .map(|(sample, weight)| sample * weight)
            .sum();
        let mean = sum / self.window_sum;
        for (windowed, (sample, weight)) in self.windowed.iter_mut().zip(weighted) {
            *windowed = (sample - mean) * weight;
        }
        self.fft
            .process_with_scratch(&mut self.windowed, &mut self.spectrum, &mut self.scratch)
            .expect("the buffers were made for it");
        let power_in = |bins: Range<usize>| self.spectrum[bins].iter().map(Complex::norm_sqr).sum();
        let [bass, mid, treble]: [f32; 3] = self.bands.clone().map(power_in);
        let (onset, total) = self.measure_flux();
        Reading {
            loudness: [bass + mid + treble, bass, mid, treble].map(f32::sqrt),
            onset,
            onset_share: onset / total.max(f32::MIN_POSITIVE),
        }
    }

    /// Returns the flux of the last few readings, and the spectrum's sum in the same units.
    fn measure_flux(&mut self) -> (f32, f32) {
        let begins_block = self.readings.is_multiple_of(MEMORY_BLOCK);
        let mut flux = 0.0;
        let mut total = 0.0;
        let bins = self.spectrum.iter().zip(&self.weights);
        for ((bin, weight), [present, earlier]) in bins.zip(&mut self.maxima) {
            // The root lets a quiet hit count beside a loud note.
            let magnitude = weight * bin.norm_sqr().sqrt().sqrt();
            flux += (magnitude - present.max(*earlier)).max(0.0);
            total += magnitude;
            if begins_block {
                *earlier = std::mem::take(present);
            }
            *present = present.max(magnitude);
        }
        self.fluxes[self.readings % ATTACK_READINGS] = flux;
        self.readings += 1;
        (self.fluxes.iter().sum(), total)
    }
}
