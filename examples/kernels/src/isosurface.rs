//! Marching tetrahedra, and welding the triangles' corners into vertices.
//!
//! A cube's corner is three bits, for x, y and z. Each edge of its six tetrahedra leads from a point of the grid
//! along such bits, and is known by those two numbers.

use glam::{UVec3, Vec3};
use warpvec_gpu::prelude::*;

/// A cube of points, x fastest. Its side is 2 to this power, which is at most 9.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Grid(pub u32);

impl Grid {
    /// The coordinates of a point.
    pub fn place(self, point: u32) -> UVec3 {
        UVec3::splat(point) >> UVec3::new(0, self.0, 2 * self.0) & ((1 << self.0) - 1)
    }

    /// The point at that `corner` of the cube which starts at `point`.
    fn corner(self, point: u32, corner: u32) -> u32 {
        point + (corner & 1) + ((corner >> 1 & 1) << self.0) + (corner >> 2 << (2 * self.0))
    }

    /// The cube that starts at `point`, with a bit for each corner that is inside, if the surface crosses it.
    pub fn crossed_cube(self, field: &[f32], point: u32) -> Option<(u32, u32)> {
        if self.place(point).max_element() + 1 == 1 << self.0 {
            return None;
        }
        let is_inside = |corner| u32::from(field[self.corner(point, corner) as usize] < 0.0);
        let inside = (0..8).fold(0, |bits, corner| bits | is_inside(corner) << corner);
        (inside != 0 && inside != 0xFF).then_some((point, inside))
    }

    /// The triangles of such a cube, as the edges that their corners are on.
    pub fn triangles(self, (point, inside): (u32, u32)) -> impl ExactSizeIterator<Item = [u32; 3]> {
        let (len, triangles) = &TRIANGLES[inside as u8 as usize];
        let edge =
            move |edge: u8| self.corner(point, u32::from(edge) / 8) * 8 + u32::from(edge) % 8;
        triangles[..*len].iter().map(move |edges| edges.map(edge))
    }

    /// Where the surface crosses an edge.
    pub fn crossing(self, field: &[f32], edge: u32) -> Vec3 {
        let (from, to) = (edge / 8, self.corner(edge / 8, edge % 8));
        let (a, b) = (field[from as usize], field[to as usize]);
        self.place(from).as_vec3().lerp(self.place(to).as_vec3(), a / (a - b))
    }
}

/// For each set of corners that are inside, the number of triangles and the edges of each, anticlockwise from outside.
static TRIANGLES: [(usize, [[u8; 3]; 12]); 256] = {
    // Each is in right-handed order, and so is each even permutation of it.
    const TETRAHEDRA: [[u8; 4]; 6] =
        [[0, 1, 3, 7], [0, 5, 1, 7], [0, 3, 2, 7], [0, 2, 6, 7], [0, 4, 5, 7], [0, 6, 4, 7]];
    const fn edge(a: u8, b: u8) -> u8 {
        (a & b) * 8 + (a ^ b)
    }
    let (mut table, mut case) = ([(0, [[0; 3]; 12]); 256], 0);
    while case < 256 * 6 {
        let (inside, [mut a, mut b, mut c, mut d]) = (case / 6, TETRAHEDRA[case % 6]);
        let ((len, triangles), mut turn) = (&mut table[inside], 0);
        // Of the twelve even permutations, the first that fits one of the three patterns is taken.
        while turn < 12 {
            let (found, count) =
                match [inside >> a & 1, inside >> b & 1, inside >> c & 1, inside >> d & 1] {
                    [1, 0, 0, 0] => ([[edge(a, b), edge(a, c), edge(a, d)]; 2], 1),
                    [0, 1, 1, 1] => ([[edge(a, b), edge(a, d), edge(a, c)]; 2], 1),
                    [1, 1, 0, 0] => (
                        [
                            [edge(a, c), edge(a, d), edge(b, d)],
                            [edge(a, c), edge(b, d), edge(b, c)],
                        ],
                        2,
                    ),
                    _ => ([[0; 3]; 2], 0),
                };
            if count > 0 {
                (triangles[*len], triangles[*len + count - 1], *len) =
                    (found[0], found[count - 1], *len + count);
                break;
            }
            (b, c, d, turn) = (c, d, b, turn + 1);
            if turn % 3 == 0 {
                [a, b, c, d] = if turn == 6 { [c, d, a, b] } else { [b, a, d, c] };
            }
        }
        case += 1;
    }
    table
};

/// A gyroid, from the sine and cosine at each coordinate.
#[kernel]
pub fn gyroid(grid: Grid, waves: Items<(f32, f32)>, field: ItemsMut<f32>) {
    for (point, value) in field {
        let [x, y, z] = grid.place(point as u32).to_array().map(|along| waves[along as usize]);
        *value = x.0 * y.1 + y.0 * z.1 + z.0 * x.1;
    }
}

/// Lists the cubes that the surface crosses.
#[kernel]
pub fn classify(grid: Grid, field: Items<f32>, cubes: OrderedTiles<(u32, u32)>) {
    cubes.filter_map_range(0..field.len(), |point| grid.crossed_cube(&field, point as u32));
}

/// Lists their triangles.
#[kernel]
pub fn emit(grid: Grid, cubes: Items<(u32, u32)>, triangles: OrderedTiles<[u32; 3]>) {
    triangles.flat_map(&cubes, |cube| grid.triangles(cube));
}

/// Gives each edge the least index at which it is listed, unless it has a lesser one.
#[kernel(instances(<1>, <3>))]
pub fn index<const N: usize>(
    thread: Thread,
    edges: Items<[u32; N]>,
    indices: Aggregator<u32, Min<u32>>,
) {
    thread.for_each(edges.as_flattened(), |i, edge| _ = indices.aggregate(edge, Min(i as u32)));
}

/// Lists each edge where the triangles first use it.
#[kernel]
pub fn first_uses(
    triangles: Items<[u32; 3]>,
    indices: Map<u32, Min<u32>>,
    edges: OrderedTiles<[u32; 1]>,
) {
    let is_first = |i, edge| indices.get(edge) == Some(&Min(i as u32));
    edges.filter_map_indexed(triangles.as_flattened(), |i, edge| {
        is_first(i, edge).then_some([edge])
    });
}

/// Makes a vertex on each edge.
#[kernel]
pub fn place(grid: Grid, field: Items<f32>, edges: Items<[u32; 1]>, vertices: OrderedTiles<Vec3>) {
    vertices.filter_map(&edges, |[edge]| Some(grid.crossing(&field, edge)));
}

/// Replaces the triangles' edges with their indices.
#[kernel]
pub fn weld(indices: Map<u32, Min<u32>>, triangles: ItemsMut<[u32; 3]>) {
    for (_, triangle) in triangles {
        // An edge is missing only after an overflow, which has marked the triangles.
        *triangle = triangle.map(|edge| indices.get(edge).map_or(0, |index| index.0));
    }
}
