//! The division of one axis into intervals.

use glam::FloatExt;

/// An interval is at most this many times its distance from the end of its slab, plus the size there.
const GROWTH: f64 = 1.0;

/// A slab is what lies between two neighbouring faces of shapes. The first inside the scene has the number 1.
#[derive(Clone, Copy)]
pub struct Interval {
    pub from: f64,
    pub to: f64,
    pub slab: usize,
}

impl Interval {
    pub fn length(&self) -> f64 {
        self.to - self.from
    }

    pub fn middle(&self) -> f64 {
        self.from.midpoint(self.to)
    }

    pub fn halves(self) -> [Self; 2] {
        [Self { to: self.middle(), ..self }, Self { from: self.middle(), ..self }]
    }
}

/// The slabs from 0 to `size` between some coordinates. Those that touch count as one.
pub fn slabs(coordinates: impl Iterator<Item = f64>, size: f64, touch: f64) -> Vec<Interval> {
    let mut faces =
        Vec::from_iter(coordinates.filter(|&at| at > touch && at < size - touch).chain([0.0, size]));
    faces.sort_by(f64::total_cmp);
    faces.dedup_by(|later, earlier| *later - *earlier <= touch);
    faces.array_windows().zip(1..).map(|(&[from, to], slab)| Interval { from, to, slab }).collect()
}

/// The index of the interval that holds a coordinate, or else of the nearest.
pub fn interval_at(intervals: &[Interval], at: f64) -> usize {
    intervals.partition_point(|interval| interval.to <= at).min(intervals.len() - 1)
}

/// The number of the face that is nearest to a coordinate, counted from 0.
pub fn face_at(slabs: &[Interval], at: f64) -> usize {
    slabs.partition_point(|slab| slab.middle() < at)
}

/// The thinner of the slabs beside a face.
pub fn thinnest_at(slabs: &[Interval], face: usize) -> f64 {
    slabs[face.saturating_sub(1)].length().min(slabs[face.min(slabs.len() - 1)].length())
}

/// Halves intervals until they grow gently from the sizes at the two ends of their slabs, up to `largest`.
pub fn graded(
    mut pending: Vec<Interval>,
    slabs: &[Interval],
    sizes: &[[f64; 2]],
    largest: f64,
) -> Vec<Interval> {
    let mut all = Vec::new();
    pending.reverse();
    while let Some(own) = pending.pop() {
        let (slab, [first, last]) = (slabs[own.slab - 1], sizes[own.slab - 1]);
        let allowed = (first + GROWTH * (own.from - slab.from)).min(last + GROWTH * (slab.to - own.to));
        if own.length() > 1.001 * allowed.min(largest) {
            pending.extend(own.halves().into_iter().rev())
        } else {
            all.push(own)
        }
    }
    all
}

/// New intervals, of which each old one holds about its count. A count need not be whole.
pub fn redivided(intervals: &[Interval], counts: &[f64]) -> Vec<Interval> {
    let (mut all, mut rest) = (Vec::new(), counts);
    for old in intervals.chunk_by(|a, b| a.slab == b.slab) {
        let (counts, mut from) = (rest.split_off(..old.len()).unwrap_or_default(), old[0].from);
        let total: f64 = counts.iter().sum();
        let (wanted, mut index, mut before) = ((total - 0.1).ceil() as usize, 0, 0.0);
        for number in 1..=wanted {
            let place = total * number as f64 / wanted as f64;
            while index + 1 < old.len() && before + counts[index] < place {
                (before, index) = (before + counts[index], index + 1);
            }
            let to = if number == wanted {
                old[index].to
            } else {
                old[index].from.lerp(old[index].to, (place - before) / counts[index])
            };
            all.push(Interval { from, to, slab: old[0].slab });
            from = to;
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_intervals_keep_the_faces_and_follow_the_counts() {
        let slabs = slabs([3.0, 2.0, 2.0 + 1e-9, -1.0].into_iter(), 3.0, 1e-6);
        let intervals = graded(slabs.clone(), &slabs, &[[9.0; 2]; 2], 1.0);
        let ends =
            Vec::from_iter(redivided(&intervals, &[1.0, 4.0, 1.5]).iter().map(|own| (own.to, own.slab)));
        assert_eq!(ends, [(1.0, 1), (1.25, 1), (1.5, 1), (1.75, 1), (2.0, 1), (2.5, 2), (3.0, 2)]);
    }
}
