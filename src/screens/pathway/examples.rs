use crate::screens::Example;

const RABBIT_QUERY: &str = include_str!("../../../content/data/rabbits.txt").trim_ascii_end();

pub const EXAMPLES: &[Example] = &[
    Example::new("ten", "Ten subjects", "", "Lower the highest exposure, and each subject leans more on the population."),
    Example::new(
        "plateau",
        "No exposure reaches the plateau",
        "panel=joint&top_exposure=8",
        "At low exposures, the data give only the ratio of Emax to EC50. Raise the highest exposure, and the ridge closes.",
    ),
    Example::new(
        "identifiability",
        "Clearance or potency?",
        "panel=joint&pair=cl-ec50&input=dose&top_exposure=400",
        "Responses give only the product of clearance and EC50. One concentration sample separates them.",
    ),
    Example::new(
        "children",
        "Children and adults",
        "panel=estimates&covariate=ec50&count=16&slope_sd=0.3&seed=3",
        "The last four subjects are children. Near 0, the slope’s prior SD makes them share the adults’ potency; when it is wide, they do not borrow.",
    ),
    Example::new("rabbits", "Five rabbits and an antagonist", RABBIT_QUERY, "The antagonist MDL 72222 (x = 1) about doubles the dose that is needed.")
        .from("Ludbrook 1994, Cardiovascular Research 28:303; data as in R’s nlme (PBG).")
        .with_published_values(
            &[("Hill coefficient", "3.5", "{mu.hill.median}"), ("Log EC50 ratio", "0.754 (standard error 0.062)", "{slope.median} ({slope.lower} to {slope.upper})")],
            "The published column is a maximum likelihood fit of the same model by R’s nlme, with Emax and EC50 varying by rabbit. Ours are posterior medians.",
        ),
];
