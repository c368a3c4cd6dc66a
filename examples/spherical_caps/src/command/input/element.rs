//! The elements, their radii, and which one an atom's name means.

/// Van der Waals radii in Å, by atomic number. The values are those of FreeSASA 2.2.1.
#[rustfmt::skip]
const RADII: [(&str, f64); 103] = [
    ("H", 1.10), ("HE", 1.40), ("LI", 1.81), ("BE", 1.53), ("B", 1.92), ("C", 1.70), ("N", 1.55), ("O", 1.52),
    ("F", 1.47), ("NE", 1.54), ("NA", 2.27), ("MG", 1.73), ("AL", 1.84), ("SI", 2.10), ("P", 1.80), ("S", 1.80),
    ("CL", 1.75), ("AR", 1.88), ("K", 2.75), ("CA", 2.31), ("SC", 2.11), ("TI", 1.95), ("V", 1.06), ("CR", 1.13),
    ("MN", 1.19), ("FE", 1.26), ("CO", 1.13), ("NI", 1.63), ("CU", 1.40), ("ZN", 1.39), ("GA", 1.87), ("GE", 2.11),
    ("AS", 1.85), ("SE", 1.90), ("BR", 1.83), ("KR", 2.02), ("RB", 3.03), ("SR", 2.49), ("Y", 1.61), ("ZR", 1.42),
    ("NB", 1.33), ("MO", 1.75), ("TC", 2.00), ("RU", 1.20), ("RH", 1.22), ("PD", 1.63), ("AG", 1.72), ("CD", 1.58),
    ("IN", 1.93), ("SN", 2.17), ("SB", 2.06), ("TE", 2.06), ("I", 1.98), ("XE", 2.16), ("CS", 3.43), ("BA", 2.68),
    ("LA", 1.83), ("CE", 1.86), ("PR", 1.62), ("ND", 1.79), ("PM", 1.76), ("SM", 1.74), ("EU", 1.96), ("GD", 1.69),
    ("TB", 1.66), ("DY", 1.63), ("HO", 1.61), ("ER", 1.59), ("TM", 1.57), ("YB", 1.54), ("LU", 1.53), ("HF", 1.40),
    ("TA", 1.22), ("W", 1.26), ("RE", 1.30), ("OS", 1.58), ("IR", 1.22), ("PT", 1.75), ("AU", 1.66), ("HG", 1.55),
    ("TL", 1.96), ("PB", 2.02), ("BI", 2.07), ("PO", 1.97), ("AT", 2.02), ("RN", 2.20), ("FR", 3.48), ("RA", 2.83),
    ("AC", 2.12), ("TH", 1.84), ("PA", 1.60), ("U", 1.86), ("NP", 1.71), ("PU", 1.67), ("AM", 1.66), ("CM", 1.65),
    ("BK", 1.64), ("CF", 1.63), ("ES", 1.62), ("FM", 1.61), ("MD", 1.60), ("NO", 1.59), ("LR", 1.58),
];

/// Nobody has measured these.
const SUPERHEAVY: &str = "RF DB SG BH HS MT DS RG CN NH FL MC LV TS OG";
const SUPERHEAVY_RADIUS: f64 = 2.0;

/// What force fields call ions.
const IONS: [(&str, &str); 9] = [
    ("SOD", "NA"),
    ("POT", "K"),
    ("CLA", "CL"),
    ("CAL", "CA"),
    ("CES", "CS"),
    ("LIT", "LI"),
    ("RUB", "RB"),
    ("BAR", "BA"),
    ("CAD", "CD"),
];

/// An element, by its symbol in capitals.
#[derive(Clone, Copy, PartialEq)]
pub struct Element {
    pub symbol: &'static str,
    pub radius: f64,
}

impl Element {
    /// The element of a symbol in any case, which may be followed by a charge. Deuterium and tritium are hydrogen.
    pub fn of(symbol: &str) -> Option<Self> {
        let symbol = without_charge(symbol);
        let is_isotope = ["D", "T"].iter().any(|isotope| symbol.eq_ignore_ascii_case(isotope));
        Self::measured(if is_isotope { "H" } else { symbol }).or_else(|| {
            let symbol = SUPERHEAVY.split(' ').find(|own| own.eq_ignore_ascii_case(symbol))?;
            Some(Self { symbol, radius: SUPERHEAVY_RADIUS })
        })
    }

    fn measured(symbol: &str) -> Option<Self> {
        let &(symbol, radius) = RADII.iter().find(|(own, _)| own.eq_ignore_ascii_case(symbol))?;
        Some(Self { symbol, radius })
    }

    /// The element that a name means, in a file that does not say.
    pub fn of_name(name: &str, residue: &str, place: NamePlace) -> Option<Self> {
        // An ion is named like its residue: `CA` of `CA` is calcium, but of `ALA` it is carbon.
        let bare = without_charge(name);
        if bare.eq_ignore_ascii_case(without_charge(residue)) {
            let alias = IONS.iter().find(|(alias, _)| *alias == bare);
            if let Some(ion) = Self::measured(alias.map_or(bare, |&(_, symbol)| symbol)) {
                return Some(ion);
            }
        }
        let letters = name.trim_start_matches(|c: char| c.is_ascii_digit());
        let (one, two) = (letters.get(..1)?, letters.get(..2).and_then(Self::measured));
        let is_organic = "CHNOPSD".contains(&one.to_ascii_uppercase());
        let has_two = two.is_some_and(|two| match place {
            _ if !is_organic || residue == "MSE" && two.symbol == "SE" => true,
            NamePlace::OfTwoLetters => true,
            NamePlace::OfOneLetter => false,
            NamePlace::Unknown => two.symbol == "CL",
        });
        if has_two { two } else { Self::of(one) }
    }
}

/// What the column in which a name starts says of its element's symbol.
#[derive(Clone, Copy)]
pub enum NamePlace {
    OfOneLetter,
    OfTwoLetters,
    Unknown,
}

fn without_charge(symbol: &str) -> &str {
    symbol.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-'))
}
