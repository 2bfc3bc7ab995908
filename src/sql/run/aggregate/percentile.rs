//! Exact percentiles, picked from values that come in order and whose count is known.

use anyhow::Result;

use super::accumulator::Aggregator;
use crate::sql::aggregate::AggregateCall;
use crate::table::hash::float_bits;
use crate::table::sortable::Slot;
use crate::table::{Batch, Builder, Column, Type, Value};

pub(in crate::sql::run) struct Percentile {
    /// The one value that is wanted, or the first of two, counted from 0.
    place: u64,
    /// How far the result lies towards the next value.
    share: f64,
    seen: u64,
    /// The sortable bytes of the values from `place` on.
    kept: Vec<u8>,
}

impl Percentile {
    pub fn new(fraction: f64, is_discrete: bool, count: u64) -> Self {
        let (place, share) = match is_discrete {
            // The first value with at least that fraction of all at or before it. The product may be rounded up.
            true => {
                let rank = (fraction * count as f64).ceil() as u64;
                let is_late = rank > 0 && (rank - 1) as f64 / count as f64 >= fraction;
                (rank.saturating_sub(1 + u64::from(is_late)), 0.0)
            }
            false => {
                let place = fraction * count.saturating_sub(1) as f64;
                (place as u64, place.fract())
            }
        };
        Self { place, share, seen: 0, kept: Vec::new() }
    }

    /// Passes over the values that cannot matter, and tells how many they are.
    pub fn skip(&mut self) -> u64 {
        self.seen = self.place;
        self.place
    }

    #[inline]
    pub fn see(&mut self, value: &[u8]) {
        if self.seen.wrapping_sub(self.place) < 2 {
            self.kept.extend_from_slice(value);
        }
        self.seen += 1;
    }

    pub fn finish(&self, slot: Slot, results: &mut Builder) {
        let mut kept = &self.kept[..];
        if kept.is_empty() {
            return results.push(Value::Null);
        }
        if self.share == 0.0 {
            return slot.read(&mut kept, results);
        }
        let mut pair = Builder::new(slot.of);
        (0..2).for_each(|_| slot.read(&mut kept, &mut pair));
        let pair = pair.finish();
        if slot.of == Type::Timestamp {
            let (low, high) = (pair.as_integers()[0], pair.as_integers()[1]);
            return results.push(Value::Integer(low + ((high - low) as f64 * self.share).round() as i64));
        }
        let (low, high) = (pair.as_floats()[0], pair.as_floats()[1]);
        results.push(Value::Float(match high - low {
            gap if gap.is_finite() => low + gap * self.share,
            _ => low * (1.0 - self.share) + high * self.share,
        }));
    }
}

/// A percentile of floats that all fit in memory, which are selected and not sorted.
pub(super) struct FloatPercentile {
    pub fraction: f64,
    pub is_discrete: bool,
    pub slot: Slot,
}

impl Aggregator for FloatPercentile {
    type State = Vec<f64>;
    type Input<'a> = &'a [f64];

    fn input<'a>(call: &AggregateCall, batch: &'a Batch) -> &'a [f64] {
        call.argument(0, batch).as_floats()
    }

    #[inline]
    fn add(&mut self, kept: &mut Vec<f64>, values: &&[f64], row: usize) -> Result<()> {
        kept.push(f64::from_bits(float_bits(values[row])));
        Ok(())
    }

    fn merge(&self, kept: &mut Vec<f64>, later: &Vec<f64>) -> Result<()> {
        kept.extend_from_slice(later);
        Ok(())
    }

    fn finish(&self, kept: &Vec<f64>, results: &mut Builder) -> Result<()> {
        let mut percentile = Percentile::new(self.fraction, self.is_discrete, kept.len() as u64);
        let sign = if self.slot.direction.descending { -1 } else { 0 };
        // Turns a float's bits into an integer that sorts as the float should, and back.
        let flip = |bits: i64| bits ^ ((bits >> 63) as u64 >> 1) as i64;
        let mut keys: Vec<i64> = kept.iter().map(|value| flip(value.to_bits() as i64) ^ sign).collect();
        if !keys.is_empty() {
            let (_, first, later) = keys.select_nth_unstable(percentile.place as usize);
            for key in [&*first].into_iter().chain(later.iter().min()) {
                self.slot.write(Value::Float(f64::from_bits(flip(key ^ sign) as u64)), &mut percentile.kept);
            }
        }
        percentile.finish(self.slot, results);
        Ok(())
    }

    fn types(&self) -> Vec<Type> {
        vec![Type::Text]
    }

    fn write(kept: &Vec<f64>, columns: &mut [Builder]) {
        columns[0].push(Value::Text(bytemuck::cast_slice(kept)));
    }

    fn read(columns: &[&Column], row: usize) -> Vec<f64> {
        columns[0].as_texts().get(row).as_chunks().0.iter().map(|&value| f64::from_ne_bytes(value)).collect()
    }
}
