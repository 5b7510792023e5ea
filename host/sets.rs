//! Joins numbered things into sets, by the union-find algorithm.

/// Each thing's parent, which leads to the first of its set.
pub(crate) struct Sets(Vec<usize>);

impl Sets {
    /// So many things, each alone.
    pub fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    fn first(&mut self, mut thing: usize) -> usize {
        while self.0[thing] != thing {
            self.0[thing] = self.0[self.0[thing]];
            thing = self.0[thing];
        }
        thing
    }

    pub fn join(&mut self, one: usize, other: usize) {
        let [one, other] = [one, other].map(|thing| self.first(thing));
        self.0[one.max(other)] = one.min(other);
    }

    /// The number of each thing's set, and the count of sets.
    pub fn numbered(mut self) -> (Vec<u32>, u32) {
        let (mut numbers, mut count) = (Vec::with_capacity(self.0.len()), 0);
        for thing in 0..self.0.len() {
            let first = self.first(thing);
            numbers.push(if first == thing { count } else { numbers[first] });
            count += u32::from(first == thing);
        }
        (numbers, count)
    }
}
