//! A drawing of one sphere, from its most exposed side and from the other.

use std::f64::consts::TAU;
use std::io::{self, Write};

use caps_kernels::arcs::for_each_exposed_arc;
use caps_kernels::geometry::{Cap, Circle, Direction, Sphere};
use caps_kernels::vector::Vector;

use crate::Vertex;

const RADIUS: f64 = 200.0;
const PANEL: f64 = 460.0;
const CENTRE_Y: f64 = 270.0;
const STEPS_PER_TURN: f64 = 120.0;

const STYLE: &str = "text{font:14px sans-serif;fill:#222;text-anchor:middle}\
    .ball{fill:#ffe9b0;stroke:#555}.hidden{fill:#dfe6ee}\
    .cap{fill:#46709e;fill-opacity:.07;fill-rule:evenodd}.circle{fill:none;stroke:#46709e;stroke-width:.6;stroke-opacity:.6}\
    .arc{fill:none;stroke:#c62f1e;stroke-width:3;stroke-linecap:round}\
    .vertex{fill:#fff;stroke:#c62f1e;stroke-width:1.5}.number{font-size:11px;font-weight:bold}";

/// What there is to draw of a sphere, on the unit sphere.
pub struct Drawing {
    sphere: usize,
    area: f64,
    caps: Vec<Cap<f64>>,
    /// The exposed vertices, in the order in which they are numbered.
    vertices: Vec<Vector<f64>>,
}

/// One side of the sphere: a circle's frame, looked at down its axis.
struct View {
    frame: Circle<f64>,
    centre_x: f64,
}

impl View {
    fn sees(&self, point: Vector<f64>) -> bool {
        self.frame.cap.covers(point)
    }

    /// A point on the far side goes to the rim, which closes the outline of a cap that passes it.
    fn project(&self, point: Vector<f64>) -> (f64, f64) {
        let (x, y) = (point.dot(self.frame.e1), point.dot(self.frame.e2));
        let scale =
            if self.sees(point) { RADIUS } else { RADIUS / x.hypot(y).max(f64::MIN_POSITIVE) };
        (self.centre_x + x * scale, CENTRE_Y - y * scale)
    }

    fn path(&self, points: &[Vector<f64>]) -> String {
        let points =
            points.iter().map(|&point| self.project(point)).map(|(x, y)| format!("{x:.1} {y:.1}"));
        format!("M{}", points.collect::<Vec<_>>().join(" "))
    }

    fn stroke(&self, out: &mut dyn Write, class: &str, points: &[Vector<f64>]) -> io::Result<()> {
        let mut visible = points.split(|&point| !self.sees(point)).filter(|run| run.len() > 1);
        visible
            .try_for_each(|run| writeln!(out, r#"<path class="{class}" d="{}"/>"#, self.path(run)))
    }

    fn fill(&self, out: &mut dyn Write, class: &str, cap: &Cap<f64>) -> io::Result<()> {
        let outline = trace(&Circle::of(*cap), 0.0, TAU);
        let holds_back = cap.covers(self.frame.cap.axis * -1.0);
        if !outline.iter().any(|&point| self.sees(point)) && !cap.covers(self.frame.cap.axis) {
            return Ok(());
        }
        // The outline encloses the side without the point furthest back.
        let rim = if holds_back { self.path(&trace(&self.frame, 0.0, TAU)) } else { String::new() };
        writeln!(
            out,
            r#"<path class="{class}" fill-rule="evenodd" d="{}{rim}"/>"#,
            self.path(&outline)
        )
    }
}

fn trace(circle: &Circle<f64>, from: f64, to: f64) -> Vec<Vector<f64>> {
    let steps = ((to - from) / TAU * STEPS_PER_TURN).ceil().max(1.0);
    let angles = (0..=steps as usize).map(|step| from + (to - from) * step as f64 / steps);
    angles.map(|angle| circle.point(Direction(angle.cos(), angle.sin()))).collect()
}

impl Drawing {
    /// Exposed vertices are numbered as the table first lists them.
    pub fn new(
        spheres: &[Sphere],
        sphere: usize,
        area: f64,
        neighbours: &[usize],
        vertices: &[Vertex],
    ) -> Self {
        let own = spheres[sphere];
        let exposed =
            vertices.iter().filter(|vertex| vertex.is_exposed && vertex.cap < vertex.other);
        Self {
            sphere,
            area,
            caps: neighbours
                .iter()
                .filter_map(|&neighbour| own.cap_from(&spheres[neighbour]))
                .collect(),
            vertices: exposed
                .map(|vertex| (Vector(vertex.point) - own.centre) * own.radius.recip())
                .collect(),
        }
    }

    fn exposed_arcs(&self) -> Vec<Vec<Vector<f64>>> {
        let mut arcs = Vec::new();
        for own in 0..self.caps.len() {
            for_each_exposed_arc(&self.caps, own, |arc| {
                let (from, to) = arc.ends();
                arcs.push(trace(
                    &Circle::of(self.caps[own]),
                    from.1.atan2(from.0),
                    to.1.atan2(to.0),
                ));
            });
        }
        arcs
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let arcs = self.exposed_arcs();
        let toward =
            arcs.iter().flatten().fold(Vector([0.0, 0.0, 1e-3]), |sum, &point| sum + point);
        let toward = toward * toward.dot(toward).sqrt().recip();

        let (width, height) = (2.0 * PANEL, CENTRE_Y + RADIUS + 50.0);
        writeln!(
            out,
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"><style>{STYLE}</style>"#
        )?;
        writeln!(out, r##"<rect width="{width}" height="{height}" fill="#fff"/>"##)?;
        writeln!(
            out,
            r#"<text x="{PANEL}" y="32">Sphere {}: {} caps (blue), exposed area {:.4} (yellow), its arcs (red) and {} exposed vertices</text>"#,
            self.sphere,
            self.caps.len(),
            self.area,
            self.vertices.len(),
        )?;
        for (side, sign, centre_x) in [("front", 1.0, 0.5 * PANEL), ("back", -1.0, 1.5 * PANEL)] {
            let view = View { frame: Circle::of(Cap::new(0.0, toward * sign)), centre_x };
            let ball = if self.area > 0.0 { "ball" } else { "ball hidden" };
            writeln!(
                out,
                r#"<circle class="{ball}" cx="{centre_x}" cy="{CENTRE_Y}" r="{RADIUS}"/>"#
            )?;
            for class in ["hidden", "cap"] {
                self.caps.iter().try_for_each(|cap| view.fill(out, class, cap))?;
            }
            self.caps.iter().try_for_each(|&cap| {
                view.stroke(out, "circle", &trace(&Circle::of(cap), 0.0, TAU))
            })?;
            arcs.iter().try_for_each(|arc| view.stroke(out, "arc", arc))?;
            for (number, &vertex) in
                (1..).zip(&self.vertices).filter(|&(_, &vertex)| view.sees(vertex))
            {
                let (x, y) = view.project(vertex);
                writeln!(out, r#"<circle class="vertex" cx="{x:.1}" cy="{y:.1}" r="9"/>"#)?;
                writeln!(
                    out,
                    r#"<text class="number" x="{x:.1}" y="{:.1}">{number}</text>"#,
                    y + 4.0
                )?;
            }
            writeln!(out, r#"<text x="{centre_x}" y="{}">{side}</text>"#, height - 20.0)?;
        }
        writeln!(out, "</svg>")
    }
}
