use crate::screens::Example;

pub const EXAMPLES: &[Example] = &[
        Example::new(
            "two",
            "Two samples each",
            "",
            "A late sample determines a subject’s clearance well.",
        ),
        Example::new(
            "early",
            "One early sample",
            "samples=1&first_time=0.5",
            "Little has been cleared yet, so each subject shrinks to the population.",
        ),
        Example::new(
            "rich",
            "Rich sampling",
            "panel=estimates&samples=8&first_time=0.5&last_time=12",
            "With many samples, the population adds almost nothing.",
        ),
        Example::new(
            "uneven",
            "Uneven sampling",
            "panel=estimates&id=1&id=2&id=2&id=2&id=3&id=4&id=5&id=5&id=5&id=6&time=0.25&time=1&time=4&time=8&time=6&time=0.25&time=1&time=4&time=8&time=6\
             &conc=2.505&conc=1.7837&conc=0.8638&conc=0.2671&conc=1.0323&conc=1.9726&conc=3.0918&conc=2.0783&conc=0.9776&conc=0.584",
            "Subject 1 has no individual estimate, but still has a posterior.",
        ),
    Example::new("phenobarbital", "Phenobarbital, 59 babies", include_str!("../../../content/data/phenobarbital.txt").trim_ascii_end(),
"On Checks, switch weight off and watch ω.")
.from("Grasela and Donn 1985, Dev Pharmacol Ther 8:374; data as in R’s nlme.")
.with_published_values(&[("Clearance in L/h per kg", "0.0047", "{typical.per_kg:s}"), ("Between-subject SD ω", "0.17", "{omega.mean:s}"), ("η-shrinkage", "48%", "{eta.shrinkage}")],
"The published figures are those of NONMEM’s run in pharmpy’s examples, which has the Apgar score in it too. Its ω is the best single value, and ours is a posterior mean."),
];
