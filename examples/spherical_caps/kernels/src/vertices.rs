//! The kernels that build each circle's vertices in order, for a batch of the input's spheres.
//!
//! A block takes a sphere, and keeps its caps on the chip. It first appends all the sphere's vertices
//! to the pool. Then each warp takes a circle at a time, and builds its list on the chip too. So a
//! list reaches device memory once, whole and in order.

use bytemuck::cast;
use warpvec_gpu::prelude::*;

use crate::geometry::{Cap, Circle, Cover, Direction, Sphere};
use crate::neighbours::{Neighbour, Spheres, snapped};
use crate::vector::Vector;

/// The caps that a block has room for. A sphere with more is [`crowded`](crate::crowded).
pub const MOST_CAPS: usize = 96;
/// The caps that a vertex is tested against, between looks at whether one has covered it.
const AT_ONCE: usize = 4;
const MOST_PAIRS: usize = pairs_among(MOST_CAPS);

#[inline(always)]
const fn pairs_among(caps: usize) -> usize {
    (caps as u32 * (caps as u32).wrapping_sub(1) / 2) as usize
}

/// Pair `number` of the caps `j < k`, counted by `k` and then by `j`.
#[inline(always)]
fn nth_pair(number: usize) -> [usize; 2] {
    // The root is never within 1 / (3 k) of rounding the other way.
    let square = (2 * number as u32 + 1) as f32;
    let k = (square * square.rsqrt() + 0.5) as u32 as usize;
    [(number - pairs_among(k)) as u32 as usize, k]
}

/// A point where two circles of one sphere cross.
#[derive(Clone, Copy, Debug, PartialEq, Plain, AnyBits)]
#[repr(C)]
pub struct Vertex<R> {
    /// On the unit sphere.
    pub point: Vector<R>,
    /// The input positions of the neighbours whose circles they are.
    pub neighbours: [u32; 2],
    /// 1 if no third cap covers it, or else 0.
    pub exposed: u32,
}

/// The two vertices of two circles: where the earlier enters the cap of the later, and where it
/// leaves. Vertex `v` of the pool is item `v % 2` of pair `v / 2`.
#[derive(Clone, Copy, Debug, PartialEq, Plain, AnyBits)]
#[repr(C, align(16))]
pub struct VertexPair<R>(pub [Vertex<R>; 2]);

impl<R: Real> VertexPair<R> {
    /// The vertices of caps `j < k` of a sphere, whose circles cross. Up to the next multiple of
    /// [`AT_ONCE`], `cap` gives empty caps past the last.
    #[inline(always)]
    pub(crate) fn of(
        [j, k]: [usize; 2],
        neighbours: &[Neighbour],
        cap: impl Fn(usize) -> Cap<R>,
    ) -> Self {
        let circle = Circle::of(cap(j));
        let Cover { from, to, .. } = circle.covered_by(&cap(k), false);
        let (points, count) = ([circle.point(from), circle.point(to)], neighbours.len());
        let neighbours = [neighbours[j].position, neighbours[k].position];
        let (mut covers_from, mut covers_to, mut first) = (false, false, 0);
        while first < count as u32 && !(covers_from & covers_to) {
            for third in (0..AT_ONCE as u32).map(|step| first + step) {
                let mut cap = cap(third as usize);
                // The points are on these two rims, where rounding would decide.
                if (third == j as u32) | (third == k as u32) {
                    cap.dip = Cap::EMPTY.dip;
                }
                covers_from |= cap.covers(points[0]);
                covers_to |= cap.covers(points[1]);
            }
            first += AT_ONCE as u32;
        }
        let vertex =
            |point, is_covered: bool| Vertex { point, neighbours, exposed: (!is_covered).into() };
        Self([vertex(points[0], covers_from), vertex(points[1], covers_to)])
    }
}

/// A vertex in a circle's list.
#[derive(Clone, Copy, Debug, PartialEq, Plain, AnyBits)]
#[repr(C, align(8))]
pub struct Crossing<R> {
    /// From 0 to below 2π, in the circle's frame.
    pub theta: R,
    /// The vertex's index in the pool.
    pub vertex: u32,
}

/// By angle. That is never negative, so it orders as its bits do, which are cheaper to compare.
impl<R: Real> SortKey for Crossing<R> {
    const GREATEST: Self = Self { theta: R::GREATEST, vertex: u32::MAX };

    #[inline(always)]
    fn precedes(&self, other: &Self) -> bool {
        let number = |&Self { theta, vertex }: &Self| {
            let bits = if size_of::<R>() == 4 {
                cast::<_, u32>(theta).into()
            } else {
                cast::<_, u64>(theta)
            };
            u128::from(bits) << 32 | u128::from(vertex)
        };
        number(self) < number(other)
    }
}

impl<R: Real> Crossing<R> {
    /// Where `circle` meets the vertices of pair `pair` of the pool, which it has with `other`.
    #[inline(always)]
    pub(crate) fn both(
        circle: &Circle<R>,
        other: &Cap<R>,
        is_earlier: bool,
        pair: usize,
    ) -> [Self; 2] {
        let Cover { from, to, .. } = circle.covered_by(other, is_earlier);
        // Where one circle enters the other's cap, the other leaves this one's.
        let entering = 2 * pair as u32 + u32::from(is_earlier);
        let at = |direction: Direction<R>, vertex| Self { theta: direction.theta(), vertex };
        [at(from, entering), at(to, entering ^ 1)]
    }
}

/// Appends the vertices of each sphere that is not crowded to `pool`, and gives each of its circles
/// a sorted list of those on it. Each sphere has `lists_each` rows of `lists`.
#[kernel(instances(<f32>, <f64>))]
#[expect(clippy::too_many_arguments, reason = "a kernel's parameters are all that it can reach")]
pub fn cross_circles<R: Real>(
    block: Block,
    warp: Warp,
    members: Items<Sphere>,
    places: Items<u32>,
    first: usize,
    neighbours: Rows<Neighbour>,
    lists_each: usize,
    caps: SharedArray<Cap<R>, MOST_CAPS>,
    mut pairs: BlockVec<[u8; 2], MOST_PAIRS>,
    pairs_of_cap: SharedArray<u16, { MOST_CAPS * MOST_CAPS }>,
    pair_counts: SharedArray<u32, MOST_CAPS>,
    mut list: WarpVec<Crossing<R>, { 2 * MOST_CAPS }>,
    pool: Pusher<VertexPair<R>>,
    lists: RowPusher<Crossing<R>>,
) {
    let spheres = Spheres { members: &members, places: &places };
    for (i, neighbours) in neighbours.dealt_to(&block) {
        let count = neighbours.len();
        if count > MOST_CAPS {
            continue;
        }
        block.stride(count).for_each(|j| pair_counts.set(j, 0));
        load_caps(&block, &warp, &caps, count, |j| spheres.cap(first + i, neighbours[j]));

        block.stride(pairs_among(count)).for_each(|number| {
            let [j, k] = nth_pair(number);
            if caps.get(j).crosses(&caps.get(k), false)
                && let Ok(place) = pairs.push([j as u8, k as u8])
            {
                let note = |cap: usize| {
                    let slot = pair_counts.fetch_add(cap, 1) + (cap * MOST_CAPS) as u32;
                    pairs_of_cap.set(slot as usize, place as u16);
                };
                note(j);
                note(k);
            }
        });
        let crossing = pairs.items();
        let appended = pool.extend_together(&block, crossing.len(), |place| {
            VertexPair::of(crossing.get(place).map(usize::from), neighbours, |j| caps.get(j))
        });

        // A full pool is the host's to deal with: it grows it, and runs this again.
        if let Ok(first_pair) = appended {
            for j in block.warp_stride(count) {
                let circle = Circle::of(caps.get(j));
                warp.stride(pair_counts.get(j) as usize).for_each(|slot| {
                    let place = usize::from(pairs_of_cap.get(j * MOST_CAPS + slot));
                    let [a, b] = crossing.get(place).map(usize::from);
                    let (k, pair) = (a ^ b ^ j, first_pair + place);
                    let [from, to] = Crossing::both(&circle, &caps.get(k), k < j, pair);
                    let _ = (list.push(from), list.push(to));
                });
                list.sort();
                let _ = list.append_to_row(&lists, i * lists_each + j);
            }
        }
        pairs.clear();
    }
}

/// Fills `caps` with `cap(0)` to `cap(count - 1)`, each [`snapped`], and then some that are empty, for
/// the whole block to read.
#[inline(always)]
fn load_caps<R: Real>(
    block: &Block,
    warp: &Warp,
    caps: &SharedSlice<Cap<R>>,
    count: usize,
    cap: impl Fn(usize) -> Cap<R>,
) {
    for j in block.stride(count.next_multiple_of(AT_ONCE)) {
        caps.set(j, if j < count { cap(j) } else { Cap::EMPTY });
    }
    block.sync();
    let mut aligned = 0_u32;
    for k in block.warp_stride(count) {
        let later = caps.get(k);
        for j in warp.stride(k) {
            aligned |= u32::from(caps.get(j).is_aligned_with(&later));
        }
    }
    if block.reduce(aligned, |a, b| a | b) == 0 {
        return;
    }
    // From the last down, so that each cap sees the earlier ones as they came.
    let mut end = count as u32;
    while end > 0 {
        let j = end.checked_sub(block.thread() + 1).map(|j| j as usize);
        let cap = j.map(|j| snapped(j, |j| caps.get(j)));
        block.sync();
        if let Some((j, cap)) = j.zip(cap) {
            caps.set(j, cap);
        }
        end = end.saturating_sub(block.threads());
    }
    block.sync();
}

/// Adds the number of exposed vertices in `pool` to `count`.
#[kernel(instances(<f32>, <f64>))]
pub fn count_exposed<R: Real>(thread: Thread, pool: Items<VertexPair<R>>, count: Atomics<usize>) {
    let exposed = |VertexPair([a, b]): &VertexPair<R>| (a.exposed + b.exposed) as usize;
    let own = thread.grid_stride(pool.len()).map(|i| exposed(&pool[i])).sum();
    // Few vertices are, so few threads queue for the count.
    if own > 0 {
        count[0].fetch_add(own);
    }
}
