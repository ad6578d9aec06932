use crate::screens::Example;
use crate::screens::sources::{CROHN_SOURCE, SPONDYLITIS_SOURCE, TIPMAP_SOURCE};

const FITTED_PRIOR_NOTE: &str = "The historical prior is the mixture that Cohorts fits to the earlier studies. The published one was fitted to random draws, so the two differ a little.";

pub const EXAMPLES: &[Example] = &[
    Example::new("small", "A small trial", "", "Historical data replace most of the control arm."),
    Example::new(
        "spondylitis",
        "Spondylitis: 24 against 6",
        "a=6.6996&a=36.582&a=2.1984&b=19.659&b=111.48&b=4.777\
         &share=0.58546&share=0.31032&share=0.10422&treated_a=0.5&treated_b=1&certainty=0.95",
        "Eight earlier placebo arms let this trial make do with six controls.",
    )
    .from(SPONDYLITIS_SOURCE)
    .with_published_values(&[("Probability of a benefit", "0.9917", "{effect.beyond}"), ("The robust prior’s ESS", "27", "{prior.ess:s}")], FITTED_PRIOR_NOTE),
    Example::new(
        "crohn",
        "Crohn’s disease: 40 against 20",
        "outcome=normal&ref=-49.796&ref=-52&ref=-45.942&ref=-51.398&sd_borrow=12.203&sd_borrow=24.854&sd_borrow=5.2199&sd_borrow=51.912\
         &share=0.45697&share=0.31405&share=0.18992&share=0.039064&sigma=88&weak_mean=-50&sd_weak=88&n=40&n_control=20&direction=below\
         &certainty=0.95&threshold2=-50&control=-50&effect=-70&y=-115&y_control=-45",
        "The trial must meet two criteria, for any benefit and for a large one. The result shown is illustrative.",
    )
    .from(CROHN_SOURCE)
    .with_published_values(&[("The robust prior’s ESS", "28", "{prior.ess:s}")], FITTED_PRIOR_NOTE),
    Example::new(
        "children",
        "From adults to 30 children",
        "panel=tipping&outcome=normal&arms=1&ref=1.4532&ref=1.4272&ref=1.3998&sd_borrow=0.22948&sd_borrow=0.43293&sd_borrow=0.80254\
         &share=0.60261&share=0.34048&share=0.056903&sigma=7.668&weak_mean=0&sd_weak=5.42&w=0.38&n=30&y=1.02&effect=1.4",
        "The children’s data are inconclusive, so the decision depends on the weight on the adults.",
    )
    .from(TIPMAP_SOURCE)
    .with_published_values(
        &[
            ("Tipping point for 80%", "0.05", "{tipping.at80}"),
            ("For 90%", "0.275", "{tipping.at90}"),
            ("For 95%", "0.51", "{tipping.at95}"),
            ("For 97.5%", "0.71", "{tipping.at97_5}"),
        ],
        "The published points lie on a grid, under a prior fitted to random draws. One child’s SD is set to give the printed standard error of 1.4.",
    ),
    Example::new(
        "events",
        "Event rates: 60 against 30",
        "panel=errors&outcome=poisson&a=7.97&a=2.31&b=21.38&b=3.76&share=0.824&share=0.176&weak_b=2.4&n=60&n_control=30&follow_up=1.5\
         &certainty=0.95&control=0.4&effect=0.5&effect_sd=0.25&r=19&r_control=17",
        "The historical prior is a mixture of gammas, in events per year. The new trial is illustrative.",
    )
    .from("The MAP prior of nine control arms, from the time-to-event vignette of R’s EBrmap."),
    Example::new(
        "interim",
        "A hazard ratio after an interim look",
        "panel=assurance&outcome=time-to-event&method=full&ref=-0.185186&sd_borrow=0.156652&n=217&effect=-0.185186&effect_sd=0.156652&y=-0.25",
        "A hazard ratio of 0.83 after 162 of 379 events is both the analysis prior and the design prior for the other 217.",
    )
    .from("The interim analysis in RBesT’s vignette on the probability of success.")
    .with_published_values(&[("Probability of success", "0.4466", "{chosen.assurance}")], "Both start from the prior N(0, 2²) on the log hazard ratio."),
];
